//! Random commands from an editor and a terminal. What Rein reports must agree with the files.

use fastrand::Rng;
use serde_json::{Value, json};

use super::client::{Client, Switches};
use crate::support::{Project, ScriptedModel, calls, for_seeds, say};

const FILES: [&str; 3] = ["a.txt", "b.txt", "c.txt"];
const STEPS: usize = 40;

struct User {
    project: Project,
    client: Client,
    run: Value,
    /// What the state must be while no file holds the change.
    resting: &'static str,
}

fn open_editor(project: &Project) -> Client {
    let options = json!({"preview": "client", "events": true});
    let mut client =
        Client::with(project, &project.root, Switches { options, ..Switches::default() });
    FILES.into_iter().for_each(|path| client.open(path, &project.read(path)));
    client
}

impl User {
    fn changed_files(&self) -> Vec<&'static str> {
        FILES.into_iter().filter(|path| self.client.text(path).starts_with("new")).collect()
    }

    fn play(&mut self, random: &mut Rng) -> &'static str {
        let (changed, file) = (self.changed_files(), random.choice(FILES).unwrap());
        let is_pending = changed.is_empty() && self.resting == "pending";
        let choice = random.u8(..10);
        self.client.unread.clear();
        match choice {
            0 | 1 if is_pending || (1..FILES.len()).contains(&changed.len()) => {
                self.client.execute("rein.apply", self.run.clone());
                self.client.accept_edit();
                self.client.message("applied; verified");
                self.resting = "undone";
                "apply"
            }
            2 | 3 if changed.contains(&file) => {
                self.client.replace(file, "new", "old");
                "undo in one buffer"
            }
            4 => {
                self.client.replace(file, "end", "typed end");
                "type"
            }
            5 if is_pending => {
                self.client.execute("rein.discard", self.run.clone());
                self.resting = "discarded";
                "discard"
            }
            6 => {
                self.client.execute("rein.show", self.run.clone());
                self.client.wait_for("rein/show");
                if changed.is_empty() {
                    self.resting = "pending";
                }
                "show"
            }
            7 if !changed.is_empty() => {
                self.client.execute("rein.undo", self.run.clone());
                self.client.accept_edit();
                self.client.message("undid the change to");
                assert!(self.changed_files().is_empty());
                "undo"
            }
            8 => {
                self.client.save_all();
                let command = if changed.is_empty() { "apply" } else { "undo" };
                self.project.rein(&[command, "last"]).expect_exit(0);
                for path in FILES {
                    self.client.change(
                        path,
                        0..self.client.text(path).len(),
                        &self.project.read(path),
                    );
                }
                assert_eq!(
                    self.changed_files().len(),
                    if changed.is_empty() { FILES.len() } else { 0 }
                );
                self.resting = "undone";
                "apply or undo in a terminal"
            }
            9 => {
                self.client.save_all();
                self.client = open_editor(&self.project);
                "restart"
            }
            _ => "",
        }
    }

    #[track_caller]
    fn assert_reports_agree(&mut self, history: &[&str], random: &mut Rng) {
        let wanted = match self.changed_files().len() {
            0 => [self.resting, "verified"],
            3 => ["applied", "verified"],
            _ => ["partly_applied", "unverified"],
        };
        let listed = self.client.newest_run();
        assert_eq!(
            [&listed["proposalState"], &listed["evidence"]["verdict"]],
            wanted,
            "{history:?}"
        );
        if random.bool() {
            self.client.save_all();
            let listed = self.project.rein(&["runs", "--json"]).json()["runs"][0].take();
            assert_eq!([&listed["proposal_state"], &listed["verdict"]], wanted, "{history:?}");
            assert_eq!(listed["applied"], !self.changed_files().is_empty(), "{history:?}");
        }
    }
}

#[test]
fn the_editor_and_the_terminal_report_what_the_files_hold() {
    for_seeds(3, |random| {
        let edits = FILES
            .map(|path| ("edit_file", json!({"path": path, "old_text": "old", "new_text": "new"})));
        let model = ScriptedModel::start([calls(&edits), say("Done.")]);
        let project = Project::new("").with_model(&model).with_user_settings(
            "[[check]]\ncommand = 'grep -q end a.txt && grep -q end b.txt && grep -q end c.txt'",
        );
        FILES.into_iter().for_each(|path| project.write(path, "old\n\n\n\nend\n"));
        let mut client = open_editor(&project);
        client.execute("rein.do", json!("Renew them"));
        let run = client.proposal()["run"].take();
        let (mut user, mut history) =
            (User { project, client, run, resting: "pending" }, Vec::new());
        for _ in 0..STEPS {
            history.push(user.play(random));
            user.assert_reports_agree(&history, random);
        }
    });
}
