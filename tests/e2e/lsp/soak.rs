//! A server that goes on and on holds no more than it did. `tests/bench/soak.py` adds memory.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::client::Client;
use crate::shadow::rig::{Sleeper, run, wait_until};
use crate::support::{Project, ScriptedModel, Step, assert_contains, edit, say};

/// By then the server keeps as many runs and pages as it ever will.
const WARM_ROUNDS: usize = 7;
const LATER_ROUNDS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Applied,
    Discarded,
    Left,
    CancelledInReply,
    CancelledInCommand,
}

const ROUND: [Fate; 8] = {
    use Fate::*;
    [Applied, Discarded, Discarded, CancelledInReply, CancelledInCommand, Left, Left, Left]
};

fn play(client: &mut Client, fate: Fate, number: usize) {
    let sleeper = Sleeper::new();
    let model = ScriptedModel::start(match fate {
        Fate::CancelledInReply => vec![Step::hang()],
        Fate::CancelledInCommand => vec![run(&sleeper.command())],
        _ => vec![edit("a.txt", "end", &format!("{number}\nend")), say("Done.")],
    });
    let settings = json!({"model": "openai-compatible/scripted", "base_url": model.url});
    client.notify("workspace/didChangeConfiguration", json!({"settings": {"rein": settings}}));
    client.execute("rein.do", json!({"instruction": "Count.", "uri": client.uri("a.txt")}));
    if matches!(fate, Fate::CancelledInReply | Fate::CancelledInCommand) {
        model.wait_for_requests(1);
        wait_until(|| fate == Fate::CancelledInReply || sleeper.count() == 1);
        client.execute("rein.cancel", Value::Null);
        client.message("cancelled");
        return;
    }
    client.page("unverified.diff");
    if fate == Fate::Applied {
        client.execute("rein.apply", Value::Null);
        client.accept_edit();
        client.message("applied");
    } else if fate == Fate::Discarded {
        client.execute("rein.discard", Value::Null);
    }
}

/// Descriptors, children, and files in the cache.
fn counts(client: &Client, project: &Project) -> [usize; 3] {
    let entries =
        |path: &Path| fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path());
    let process = Path::new("/proc").join(client.server.id().to_string());
    let lists =
        entries(&process.join("task")).flat_map(|it| fs::read_to_string(it.join("children")));
    let mut cache = ignore::WalkBuilder::new(project.scratch.path().join("cache"));
    [
        entries(&process.join("fd")).count(),
        lists.map(|list| list.split_whitespace().count()).sum(),
        cache.standard_filters(false).build().count(),
    ]
}

#[test]
fn descriptors_processes_and_files_stay_level_and_a_forgotten_proposal_comes_back() {
    let project = Project::new("//- a.txt\nend\n");
    let mut client = Client::start(&project);
    client.open("a.txt", "end\n");
    let mut fates = ROUND.into_iter().cycle().enumerate();
    let mut play_rounds = |client: &mut Client, rounds| {
        fates
            .by_ref()
            .take(rounds * ROUND.len())
            .for_each(|(number, fate)| play(client, fate, number));
    };
    play_rounds(&mut client, WARM_ROUNDS);
    let [descriptors, _, files] = counts(&client, &project);
    play_rounds(&mut client, LATER_ROUNDS);
    wait_until(|| {
        let now = counts(&client, &project);
        now[0] <= descriptors && now[1] == 0 && now[2] <= files
    });

    let is_forgotten = |it: &Value| {
        it["params"]["state"] == "done" && it["params"]["evidence"]["verdict"] == "unverified"
    };
    let forgotten = client.wait("a forgotten proposal", is_forgotten);
    let run = &forgotten["params"]["run"];
    client.unread.clear();
    client.execute("rein.show", run.clone());
    client.wait("the proposal", |it| {
        it["params"]["run"] == *run && it["params"]["state"] == "pending"
    });
    assert_contains(&client.page("unverified.diff").1, "+++ b/a.txt");
}
