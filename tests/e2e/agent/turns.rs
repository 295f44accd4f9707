//! What lasts from one turn of a run to the next, in the same process and after `rein resume`.

use serde_json::{Value, json};

use super::roles::table;
use crate::cli::{FIX_GREETING, fix_greeting, greeting, right_greeting};
use crate::lsp::client::Client;
use crate::runs::assert_replays;
use crate::support::{
    ScriptedModel, Step, Terminal, assert_contains, assert_lacks, call, calls, edit, say,
};
use crate::verdicts::python;

/// A command whose output is too long for one result. Each line starts with `word`.
fn long_output(word: &str) -> Step {
    call("run_command", json!({"command": format!("seq -f '{word} %g' 9000")}))
}

fn page(id: usize) -> (&'static str, Value) {
    ("read_output", json!({"id": id, "start_line": 4500, "end_line": 4500}))
}

#[test]
fn an_output_keeps_its_id_in_later_turns() {
    let model = ScriptedModel::start([
        long_output("first"),
        right_greeting(),
        say("Done."),
        long_output("second"),
        calls(&[page(1), page(2)]),
        say("Done."),
        long_output("third"),
        calls(&[page(1), page(2), page(3)]),
        say("Done."),
    ]);
    let project = greeting().with_model(&model);
    let mut terminal = Terminal::start(&project, &FIX_GREETING);
    terminal
        .expect("Apply?")
        .type_line("look again")
        .expect("Apply?")
        .type_line("n")
        .expect_exit(0);
    project.rein(&["resume", "last", "Look once more."]).expect_exit(0);

    let lines = |request| model.told(request).lines().step_by(2).collect::<Vec<_>>().join(", ");
    assert_eq!(lines(5), "4500|first 4500, 4500|second 4500");
    assert_eq!(lines(8), "4500|first 4500, 4500|second 4500, 4500|third 4500");
    assert_replays(&project);
}

#[test]
fn an_output_keeps_its_id_after_a_compaction_and_an_escalation() {
    let words = ["first", "second", "third", "fourth", "fifth", "sixth"];
    let local = ScriptedModel::start(words.map(long_output).into_iter().chain([calls(&[page(1)])]));
    let hosted = ScriptedModel::start([
        long_output("seventh"),
        calls(&[page(1)]),
        right_greeting(),
        say("Done."),
    ]);
    let settings = table("[[roles.escalate]]", "hosted", &hosted);
    let project = greeting().with_model(&local).with_user_settings(&settings);

    project.rein(&fix_greeting(&["--context-window", "4096", "--max-steps", "7"])).expect_exit(0);

    assert_contains(&local.everything_sent(), "What you did earlier");
    assert_contains(&project.rein(&["show", "last"]).stdout, "4500|first 4500");
    assert_contains(&hosted.told(1), "read_output with id 7");
    assert_contains(&hosted.told(2), "4500|first 4500");
    assert_replays(&project);
}

#[test]
fn an_approval_lasts_until_the_process_ends() {
    // The tool refuses a loopback address after the approval, so nothing is fetched.
    let site = ScriptedModel::start([]);
    let fetch = || call("web_fetch", json!({"url": site.url.replace("127.0.0.1", "localhost")}));
    let turn = || [fetch(), say("Done.")];
    let model = ScriptedModel::start(
        [right_greeting()].into_iter().chain(turn()).chain(turn()).chain(turn()),
    );
    let project = greeting().with_model(&model).with_user_settings("web.fetch = true");
    let mut terminal = Terminal::start(&project, &FIX_GREETING);
    terminal.expect("fetch pages from localhost?").expect("[y/N]").type_line("y");
    terminal.expect("Apply?").type_line("fetch it again");
    // The second "n" ends the test even if Rein asks for the approval again.
    let printed =
        terminal.expect("(step 1)").expect("[y").type_line("n").type_line("n").expect_exit(0);
    assert_eq!(printed.matches("fetch pages from").count(), 1, "{printed}");
    assert_contains(&model.told(4), "private address");

    project.rein(&["resume", "last", "And again."]).expect_exit(0);
    assert_contains(&model.told(6), "needs the user's approval");
}

#[test]
fn a_follow_up_that_gets_no_answer_does_not_repeat_the_last_one() {
    let refusal = Step::reply("", &[], "content_filter");
    let steps = [say("A word."), Step::http(401, &[], "{}"), refusal, Step::hang(), say("Two.")];
    let model = ScriptedModel::start(steps);
    let project = greeting().with_model(&model);
    project.rein(&["ask", "What is in other.txt?"]).expect_exit(0);
    let follow_up = ["resume", "last", "And in greeting.txt?", "--json"];

    for _ in ["an error", "a refusal"] {
        let json = project.rein(&follow_up).json();
        assert_eq!((&json["verdict"], &json["answer"]), (&json!("failed"), &Value::Null));
    }
    let mut cancelled = project.rein_command(&follow_up).spawn().unwrap();
    model.wait_for_requests(4);
    project.sh(&format!("kill -INT {}", cancelled.id()));
    assert_eq!(cancelled.wait().unwrap().code(), Some(130));
    assert_eq!(project.rein(&["show", "last", "--json"]).json()["answer"], Value::Null);

    assert_eq!(project.rein(&["resume", "last", "--json"]).json()["answer"], "Two.");
}

#[test]
fn a_quick_fix_goes_on_with_a_model_that_is_named_later() {
    // The second project's tests cannot run, so its quick fix is not verified.
    for (tests, verdict) in [("", "verified"), ("//- pytest.ini\n[pytest]\n", "unverified")] {
        let source = "def f(radius):\n    return raduis\n";
        let project = python(&[], &format!("//- app.py\n{source}{tests}"));
        project.rein(&["fix", "app.py", "--json"]).expect_verdict(verdict);

        let model =
            ScriptedModel::start([edit("app.py", "n radius", "n radius * 2"), say("Done.")]);
        let project = project.with_model(&model);
        let json =
            project.rein(&["resume", "last", "Double it.", "--json"]).expect_verdict(verdict);

        assert_contains(&model.told(0), "Double it.");
        assert_contains(json["diff"].as_str().unwrap(), "+    return radius * 2");
        assert_replays(&project);
    }
}

#[test]
fn a_revision_sees_the_files_as_they_are_now() {
    let model = ScriptedModel::start([
        right_greeting(),
        say("Done."),
        call("read_file", json!({"path": "greeting.txt"})),
        edit("other.txt", "changed", "revised"),
        say("Done."),
    ]);
    let project = greeting().with_model(&model);
    let mut terminal = Terminal::start(&project, &FIX_GREETING);
    terminal.expect("Apply?");
    project.write("greeting.txt", "helo\n\n\n\nearth\n");
    project.write("other.txt", "changed\n");
    terminal.type_line("revise the other").expect("[y]es").type_line("y").expect_exit(0);

    assert_contains(&model.told(2), "hold your edits too: greeting.txt");
    assert_contains(&model.told(3), "1|hello\n2|\n3|\n4|\n5|earth");
    assert_eq!(project.sh("cat greeting.txt other.txt"), "hello\n\n\n\nearth\nrevised\n");
    assert_replays(&project);
}

#[test]
fn a_revision_reuses_the_checks_results_until_a_file_changes() {
    let model = ScriptedModel::start([right_greeting(), say("Done."), say("Yes."), say("Yes.")]);
    let project = greeting().with_model(&model);
    let checks_run = || {
        let shown = project.rein(&["show", "last", "--json"]);
        shown.json()["records"].to_string().matches("check_started").count()
    };
    let mut terminal = Terminal::start(&project, &FIX_GREETING);
    terminal.expect("Apply?");
    let at_first = checks_run();
    terminal.type_line("is it right?").expect("Apply?");
    assert_eq!((at_first, checks_run()), (3, 3));

    // No tool has read this file, so only the project's listing can tell.
    project.write("check.sh", project.read("check.sh") + "true\n");
    terminal.type_line("and now?").expect("Apply?").type_line("n").expect_exit(0);
    assert_eq!(checks_run(), 6);
}

#[test]
fn a_revision_that_conflicts_with_the_users_change_loses_nothing() {
    let model = ScriptedModel::start([right_greeting(), say("Done.")]);
    let project = greeting().with_model(&model);
    let mut terminal = Terminal::start(&project, &FIX_GREETING);
    terminal.expect("Apply?");
    project.write("greeting.txt", "hi\n\n\n\nworld\n");
    terminal.type_line("greet the moon").expect("conflicts with the run's edits").expect_exit(2);

    project.write("greeting.txt", "helo\n\n\n\nworld\n");
    project.rein(&["apply", "last"]).expect_exit(0);
    assert_contains(&project.read("greeting.txt"), "hello");
    assert_replays(&project);
}

#[test]
fn a_revision_that_is_cancelled_before_any_edit_is_forgotten() {
    let model = ScriptedModel::start([
        right_greeting(),
        say("Done."),
        call("read_file", json!({"path": "other.txt"})),
        Step::hang(),
        edit("other.txt", "other", "another"),
        say("Done."),
    ]);
    let project = greeting().with_model(&model);
    let mut terminal = Terminal::start(&project, &FIX_GREETING);
    terminal.expect("Apply?");
    let diff = || project.rein(&["show", "last", "--json"]).json()["diff"].clone();
    let before = diff();
    project.write("greeting.txt", "helo\n\n\n\nearth\n");
    terminal.type_line("greet the moon");
    model.wait_for_requests(4);
    project.sh(&format!("kill -INT {}", terminal.process_id()));
    terminal.expect_exit(130);
    assert_eq!(diff(), before);

    project.rein(&["resume", "last", "Change the other file."]).expect_exit(1);
    assert_lacks(&model.received()[4].body.to_string(), "moon");
    assert_contains(&model.told(4), "hold your edits too: greeting.txt");
    assert_replays(&project);
}

#[test]
fn an_editor_revises_again_after_a_cancel_with_its_unsaved_buffers() {
    let steps = [right_greeting(), say("Done."), Step::hang(), say("Done.")];
    let model = ScriptedModel::start(steps);
    let project = greeting().with_model(&model);
    let mut client = Client::start(&project);
    client.open("greeting.txt", &project.read("greeting.txt"));
    client.execute("rein.do", json!("Spell it right"));
    let wait_for_proposal = |client: &mut Client| {
        client.wait("the proposal", |it| {
            it["params"]["state"] == "pending" && it["params"]["working"] == false
        });
        client.unread.clear();
    };
    wait_for_proposal(&mut client);
    client.execute("rein.revise", json!("Greet the moon"));
    model.wait_for_requests(3);
    client.execute("rein.cancel", json!({}));
    wait_for_proposal(&mut client);
    client.replace("greeting.txt", "world", "earth");
    client.execute("rein.revise", json!("Is it right?"));
    model.wait_for_requests(4);

    assert_lacks(&model.received()[3].body.to_string(), "moon");
    assert_contains(&model.told(3), "hold your edits too: greeting.txt");
}

/// The journal is of a revision that paged an output, from a release that stored no outputs.
#[test]
fn an_older_journal_with_a_revision_replays_and_resumes_with_new_ids() {
    let case = include_str!("../runs/format-1-revised.jsonl");
    let model = ScriptedModel::start([long_output("third"), calls(&[page(1)]), say("Done.")]);
    let project = greeting().with_model(&model);
    project.write("../case.jsonl", case);
    project.rein(&["replay", "../case.jsonl", "--strict", "--yes"]).expect_exit(0);

    let header: Value = serde_json::from_str(case.lines().next().unwrap()).unwrap();
    let journal = format!("../state/rein/runs/{}.jsonl", header["run"].as_str().unwrap());
    project.write(journal, case.replace("{rein:root}", project.root.to_str().unwrap()));
    project.rein(&["resume", "last", "Look again."]).expect_exit(1);
    assert_contains(&model.told(1), "read_output with id 2");
    assert_contains(&model.told(2), "No output 1 is kept");
}
