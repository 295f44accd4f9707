//! Helix in a terminal, with nothing but the shipped `languages.toml`.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{path_with_rein, python};
use crate::support::{
    Project, Ran, ScriptedModel, Step, assert_contains, assert_lacks, calls, done, edit, installed,
    say,
};

/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(120);
const ROWS: usize = 40;

struct Helix<'a>(&'a Project);

impl<'a> Helix<'a> {
    fn open(project: &'a Project, file: &str) -> Self {
        let languages = include_str!("../../../editors/helix/languages.toml");
        project.write(project.scratch.path().join("config/helix/languages.toml"), languages);
        let helix = Self(project);
        let rows = ROWS.to_string();
        helix.tmux(&["new-session", "-d", "-x", "140", "-y", &rows, "hx", "--", file]);
        helix.see("NOR");
        helix
    }

    /// A tmux server of the test's own.
    fn command(&self) -> Command {
        let mut command = self.0.command("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.0.scratch.path().join("tmux"));
        command.env("PATH", path_with_rein());
        command
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        Ran::from(self.command().args(arguments).output().unwrap()).expect_exit(0).stdout
    }

    fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    /// A terminal has no events, so its screen is polled.
    #[track_caller]
    fn wait(&self, what: &str, fits: impl Fn(&str) -> bool) -> String {
        let started = Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]);
            if fits(&screen) {
                return screen;
            }
            assert!(started.elapsed() < PATIENCE, "never saw {what}:\n{screen}");
            thread::sleep(Duration::from_millis(100));
        }
    }

    #[track_caller]
    fn see(&self, wanted: &str) -> String {
        self.wait(wanted, |screen| screen.contains(wanted))
    }

    /// Opens the menu, again and again if the servers are not ready, and picks from it. Each
    /// request is answered before the next, or its menu could open late and take other keys.
    #[track_caller]
    fn pick(&self, title: &str) {
        const SPACE_MENU: &str = "Perform code action";
        let started = Instant::now();
        let (first_row, row) = loop {
            self.press(&["Space"]);
            self.see(SPACE_MENU);
            self.press(&["a"]);
            let screen = self.wait("an answer", |screen| {
                let is_empty = screen.lines().last().is_some_and(|it| it.starts_with("No "));
                !screen.contains(SPACE_MENU) && (is_empty || first_action(screen).is_some())
            });
            let row = screen.lines().position(|line| line.contains(title));
            if let Some(rows) = first_action(&screen).zip(row) {
                break rows;
            }
            assert!(started.elapsed() < PATIENCE, "never saw {title}:\n{screen}");
            // Any other key closes the menu, and this one leaves the cursor as it is.
            self.press(&[";"]);
            self.wait("no menu", |screen| first_action(screen).is_none());
        };
        // The menu opens with its first row selected.
        (first_row..row).for_each(|_| self.press(&["Down"]));
        self.press(&["Enter"]);
    }
}

/// The row of the open menu's first action. The last row is for messages.
fn first_action(screen: &str) -> Option<usize> {
    let mut rows = screen.lines().take(ROWS - 1);
    rows.position(|line| line.contains("Rein: ") || line.contains("Ruff"))
}

impl Drop for Helix<'_> {
    fn drop(&mut self) {
        _ = self.command().arg("kill-server").output();
    }
}

#[test]
fn ruffs_diagnostic_is_discarded_then_fixed_and_undone_with_the_disk_unchanged() {
    if !installed(&["hx", "tmux", "ruff"]) {
        return;
    }
    let file = "größe [1] 100%.py";
    let project = python(&format!("//- {file}\nx = 1\n"));
    let disk = project.snapshot();
    let helix = Helix::open(&project, file);
    helix.press(&["O", "import os"]);
    helix.press(&["Escape"]);
    helix.wait("normal mode", |screen| screen.contains("NOR") && screen.contains("import os"));
    helix.press(&["g", "l"]);
    // Half-typed text has had diagnostics too.
    helix.see("`os` imported but unused");

    helix.pick("Rein: Fix this diagnostic");
    helix.see("# VERIFIED: ");
    helix.pick("Rein: Discard");
    helix.wait("the code", |screen| screen.contains("import os") && !screen.contains("VERIFIED"));

    helix.pick("Rein: Fix this diagnostic");
    helix.wait("the diff", |screen| {
        screen.contains("# VERIFIED: ") && screen.contains("-import os")
    });
    helix.pick("Rein: Apply (verified)");
    helix.wait("the fix", |screen| screen.contains("x = 1") && !screen.contains("import os"));
    helix.press(&["u"]);
    assert_lacks(&helix.see("import os"), "VERIFIED");
    assert_eq!(project.snapshot(), disk);
}

#[test]
fn a_run_is_cancelled_and_a_deletion_is_confirmed_by_a_code_action() {
    if !installed(&["hx", "tmux", "ruff"]) {
        return;
    }
    let model = ScriptedModel::start([
        Step::hang(),
        calls(&[
            ("delete_file", json!({"path": "b.py"})),
            ("write_file", json!({"path": "new/c.py", "content": "z = 3\n"})),
        ]),
        done(1),
    ]);
    let project =
        python("//- a.py\n# rein: take your time\nx = 1\n//- b.py\ny = 1\n").with_model(&model);
    let helix = Helix::open(&project, "a.py");
    helix.pick("Rein: Do this: take your time");
    model.wait_for_requests(1);
    helix.pick("Rein: Cancel");
    helix.see("cancelled");

    helix.press(&[":lsp-workspace-command rein.do \"Drop b.py\"", "Enter"]);
    helix.wait("the diff", |screen| {
        screen.contains("# VERIFIED: ") && screen.contains("Deletes b.py")
    });
    helix.pick("Rein: Apply");
    helix.see("# Delete b.py from the disk?");
    assert!(project.root.join("b.py").exists());
    helix.pick("Rein: Yes");
    helix.wait("the deletion", |screen| {
        screen.contains("z = 3")
            && !screen.contains("+z = 3")
            && !project.root.join("b.py").exists()
    });
    helix.press(&[":write", "Enter"]);
    helix.see("written");
    assert_eq!(project.read("new/c.py"), "z = 3\n");
}

#[test]
fn an_unsaved_change_is_checked_from_the_menu() {
    if !installed(&["hx", "tmux", "ruff", "git"]) {
        return;
    }
    let project = python("//- a.py\nx = 1\n").committed();
    let helix = Helix::open(&project, "a.py");
    helix.press(&["O", "import os  # noqa"]);
    helix.press(&["Escape"]);
    helix.wait("normal mode", |screen| screen.contains("NOR") && screen.contains("# noqa"));
    helix.pick("Rein: Check my uncommitted change");
    helix.see("concern: the added `# noqa` silences a check");
    assert_eq!(project.read("a.py"), "x = 1\n");
}

#[test]
fn a_conversation_is_a_markdown_file_from_which_a_change_is_applied() {
    if !installed(&["hx", "tmux", "ruff"]) {
        return;
    }
    let model = ScriptedModel::start([say("It is one."), edit("a.py", "1", "2"), say("Doubled.")]);
    let project = python("//- a.py\nx = 1\n").with_model(&model);
    let helix = Helix::open(&project, "a.py");
    helix.pick("Rein: Chat");
    helix.see("chat.md");
    for (message, reply) in [("What is x?", "It is one."), ("Double it.", "VERIFIED")] {
        helix.press(&["g", "e", "o", message]);
        helix.press(&["Escape"]);
        helix.wait("normal mode", |screen| screen.contains("NOR") && screen.contains(message));
        helix.pick("Rein: Send");
        helix.see(reply);
    }
    helix.pick("Rein: Apply");
    helix.wait("the change", |screen| screen.contains("x = 2") && !screen.contains("+x = 2"));
    assert_contains(&model.told(0), "cursor is at a.py:1");
    assert_contains(&model.received()[1].body.to_string(), "It is one.");
}
