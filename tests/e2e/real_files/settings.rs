//! Settings, standing instructions, and the tasks of a suite.

use super::*;
use crate::support::{ScriptedModel, assert_contains, assert_lacks, done, edit};
use crate::verdicts::{check, check_with};

const USER_FILE: &str = "../config/rein/config.toml";
const CHECK: &str = "[[check]]\n# café\ncommand = '''\ntest -f 'é t.txt'\ntest -s 'é t.txt'\n'''\n";

#[test]
fn settings_mean_the_same_in_every_form_and_stay_trusted() {
    for file in [".rein.toml", USER_FILE] {
        let project = Project::new("//- é t.txt\nsomething\n");
        project.write(file, CHECK);
        project.rein(&["trust"]).expect_exit(0);
        for form in [crlf, mixed, marked, utf_16, utf_16_big_endian] {
            project.write(file, form(CHECK));
            let json = check(&project, &["fix"], "clean", &[]);
            assert_eq!(json["checks"][0]["command"], "test -f 'é t.txt'\ntest -s 'é t.txt'\n");
        }
    }
}

#[test]
fn bad_settings_are_refused_with_the_file_and_the_place() {
    for (file, name, command) in
        [(".rein.toml", ".rein.toml", "trust"), (USER_FILE, "config.toml", "fix")]
    {
        let project = Project::new("");
        for (content, cause) in [
            (latin_1(CHECK), "line 2 is not UTF-8"),
            (utf_16(CHECK)[2..].to_vec(), "line 1 is not UTF-8"),
            (lone_cr(CHECK), "carriage return"),
            (crlf("\nmodel = “a/b”\n"), "line 2"),
            (crlf(&format!("{CHECK}[[check]]\n")), "[[check]] number 2: a [[check]] needs"),
            (notepad("attempts = 99\n"), "at most 16"),
        ] {
            project.write(file, content);
            let said = project.rein(&[command]).expect_exit(2).stderr;
            [name, cause].iter().for_each(|words| assert_contains(&said, words));
        }
    }
}

#[test]
fn standing_instructions_reach_the_model_in_every_form() {
    let project = Project::new("");
    for (form, accent) in [(notepad as Form, 'é'), (utf_16, 'é'), (latin_1, '\u{fffd}')] {
        project.write("AGENTS.md", form("Be brief.\nSay café.\n"));
        let (_, model) = check_with(&project, [done(1)], &["ask", "Why?"], "clean", &[]);
        assert_contains(&model.told(0), &format!("AGENTS.md\nBe brief.\nSay caf{accent}.\n"));
    }
}

#[test]
fn a_task_on_stdin_reaches_the_model_in_every_form() {
    for form in [notepad, utf_16] {
        let model = ScriptedModel::start([done(1)]);
        let project = Project::new("").with_model(&model);
        project.write("../task.txt", form("Which café?\nAnd why?\n"));
        let task = std::fs::File::open(project.root.join("../task.txt")).unwrap();
        assert!(project.rein_command(&["ask"]).stdin(task).output().unwrap().status.success());
        assert_contains(&model.told(0), "Which café?\nAnd why?");
        assert_lacks(&model.told(0), "\u{feff}");
    }
}

#[test]
fn a_suite_is_scored_the_same_in_every_form() {
    let task = "# café\ninstruction = \"Say new\"\nhidden_check = '''\ngrep -q new a.txt\n'''\n";
    for form in [notepad, utf_16] {
        let model = ScriptedModel::start([edit("a.txt", "old", "new"), done(1)]);
        let fixture = "//- é t/project/a.txt\nold\n//- é t/hidden/b.txt\n";
        let project = Project::named(DECOMPOSED, fixture).with_model(&model);
        project.write("é t/task.toml", form(task));
        let json = project.rein(&["eval", ".", "--json"]).json();
        assert_eq!(json["models"][0]["solved"], 1, "{json:#}");

        project.write("é t/task.toml", latin_1(task));
        let said = project.rein(&["eval", "."]).expect_exit(2).stderr;
        assert_contains(&said, "task.toml: line 1 is not UTF-8");
    }
}

#[test]
fn a_settings_file_that_is_huge_or_a_device_is_refused_unread() {
    let project = Project::new("");
    project.write(".rein.toml", "#\n".repeat(600_000));
    assert_contains(&project.rein(&["fix"]).expect_exit(2).stderr, "over the limit of 1 MiB");
    project.sh("ln -sf /dev/null .rein.toml");
    assert_contains(&project.rein(&["fix"]).expect_exit(2).stderr, "not a regular file");
}
