//! The wire protocols, and their faults.

mod access;
mod companies;
mod faults;
mod limits;
mod protocols;
mod real;
mod reasoning;
mod replies;
mod strict;
mod wire;

use serde_json::Value;

use crate::support::{Project, Ran, ScriptedModel};

const FILES: &str = "//- notes.txt\nThe tide turns at noon.\n//- other.txt\nGulls nest in May.\n";

fn project(model: &str, base_url: &str) -> Project {
    Project::new(FILES).with_env("REIN_MODEL", model).with_env("REIN_BASE_URL", base_url)
}

fn ask(project: &Project) -> Ran {
    project.rein(&["ask", "--json", "When does the water change?"])
}

/// All that a run said to the user. It must have ended as a fault of the set-up.
#[track_caller]
fn refusal(project: &Project) -> String {
    let ran = ask(project).expect_exit(2);
    ran.stdout + &ran.stderr
}

/// Every file that Rein wrote for itself, journals included.
fn records(project: &Project) -> String {
    let entries = ["state", "data", "cache"].into_iter().flat_map(|kind| {
        ignore::WalkBuilder::new(project.scratch.path().join(kind)).standard_filters(false).build()
    });
    let files = entries.flatten().filter_map(|entry| std::fs::read(entry.path()).ok());
    files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

/// The bodies of the requests for a reply.
fn bodies(model: &ScriptedModel) -> Vec<Value> {
    let bodies = model.received().into_iter().map(|request| request.body);
    bodies.filter(|body| body["stream"] == true).collect()
}
