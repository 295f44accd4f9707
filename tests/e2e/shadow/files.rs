//! Which files a command sees, and which of its writes join the proposal.

use std::fs;

use serde_json::json;

use super::rig::{KINDS, MODES, Mode, ORDINARY, Rig, is_root, run, users, write};
use crate::support::{Project, assert_contains, call, done, edit};

fn changed_paths(diff: &str) -> Vec<&str> {
    diff.lines().filter_map(|line| line.strip_prefix("diff --git a/")?.split(' ').next()).collect()
}

#[test]
fn sources_join_the_proposal_and_build_products_never_do() {
    let fixture = "//- src/lib.rs\n//- gone/a.txt\na\n//- moved/b.txt\nb\n//- again/c.txt\nc\n//- same.txt\ns\n";
    let script = "cargo check -q && mkdir -p __pycache__ .pytest_cache node_modules/x \
        && echo 1 | tee __pycache__/a.pyc .pytest_cache/v node_modules/x/i.js .coverage .env new.txt \
        && rm -r gone again && mkdir again && echo d > again/d.txt && mv moved there && touch same.txt";
    for (mode, setup) in
        KINDS.into_iter().zip(["true", "git init -q; cargo check -q; rm Cargo.lock"])
    {
        let rig = Rig::new(Project::rust(fixture), mode);
        rig.project.sh(setup);
        let before = rig.project.snapshot();
        let outcome = rig.fix("test -e new.txt", vec![run(script), done(1)]).json();
        let expected = ["again/c.txt", "again/d.txt", "gone/a.txt", "new.txt", "moved/b.txt"];
        assert_contains(outcome["diff"].as_str().unwrap(), "rename to there/b.txt");
        assert_eq!(changed_paths(outcome["diff"].as_str().unwrap()), expected);
        assert_eq!(rig.project.snapshot(), before);
    }
}

const COMMIT: &str = "git -c user.name=a -c user.email=a@b commit -qm a";

#[test]
fn a_write_that_no_proposal_can_hold_is_named_and_deletes_nothing() {
    let fixture = "//- file\n1\n//- folder/a\n2\n//- real/b\n3\n//- old.sh\ntrue\n";
    let script = "mv file x; mkdir file; mv x file/a; mv folder/a x; rmdir folder; mv x folder; \
        rm link; mkdir link; echo 4 > link/b; mv old.sh new.sh; mv old.txt new.txt; touch same.txt";
    for mode in KINDS {
        let rig = Rig::new(Project::new(fixture), mode);
        rig.project
            .sh(r"ln -s real link; chmod +x old.sh; printf 'caf\351' | tee old.txt same.txt");
        let told = rig.sh(script);
        let dropped =
            told.lines().filter_map(|it| it.strip_prefix("[A change to ")?.split(' ').next());
        assert_eq!(
            dropped.collect::<Vec<_>>().join(" "),
            "file/a folder link link/b new.txt old.txt file folder/a"
        );
        assert!(told.contains("[exit code 0]\n[A change to "), "{told}");
        assert!(told.ends_with("dropped]\n[Changed new.sh]\n[Deleted old.sh]"), "{told}");
    }
}

#[test]
fn a_file_that_git_tracks_is_a_source_though_a_rule_ignores_it_or_a_submodule_holds_it() {
    let fixture = "//- .gitignore\nout/\n//- out/a\n1\n//- out/b\n1\n//- ../s/uv.lock\n1\n//- ../s/t.pem\n1\n";
    for mode in KINDS {
        let rig = Rig::new(Project::new(fixture), mode);
        rig.project.sh(&format!(
            "(cd ../s && git init -q && git add . && {COMMIT}) && git init -q && git add -f out \
            && git -c protocol.file.allow=always submodule add -q ../s s && echo 1 > out/c"
        ));
        let steps = vec![run("sed -i s/1/2/ out/a out/c s/uv.lock; rm out/b"), done(1)];
        let outcome = rig.fix("grep 2 out/a && test -e s/t.pem -a ! -e out/b", steps).json();
        assert_eq!(outcome["checks"].as_array().unwrap().last().unwrap()["passed"], true);
        assert_eq!(
            changed_paths(outcome["diff"].as_str().unwrap()),
            ["out/a", "out/b", "s/uv.lock"]
        );
    }
}

#[test]
fn git_works_in_a_linked_work_tree_and_leaves_the_users_index_and_branch_alone() {
    for mode in MODES {
        let rig = Rig::new(Project::new("//- ../main/a\n1\n"), mode);
        rig.project.sh(&format!(
            "root=$PWD && cd ../main && git init -q && git add . && {COMMIT} && git worktree add -qb w \"$root\""
        ));
        let state = || rig.project.sh("git status -sb; git log --format=%s");
        let told =
            rig.sh(&format!("git mv a b && {COMMIT} && git status -sb && git log --format=%s"));
        assert_contains(&told, "## w\na\na\n[exit code 0]");
        assert_eq!(state(), "## w\na\n");
    }
}

#[test]
fn a_tracked_lockfile_changes_with_its_manifest() {
    for mode in KINDS {
        let rig = Rig::new(Project::rust("//- src/lib.rs\n"), mode);
        rig.project.sh("cargo generate-lockfile -q && git init -q && git add .");
        let steps = vec![edit("Cargo.toml", "0.1.0", "0.2.0"), run("cargo check -q"), done(1)];
        let outcome = rig.fix("grep 0.2.0 Cargo.toml", steps).expect_verdict("verified");
        assert_eq!(changed_paths(outcome["diff"].as_str().unwrap()), ["Cargo.lock", "Cargo.toml"]);
    }
}

#[test]
fn any_path_works_and_an_absolute_one_leads_to_the_shadow() {
    let fixture = "//- .gitignore\nignored/\n//- ignored/data\nseen\n//- real.txt\nold\n";
    for (mode, user) in MODES.into_iter().zip(users().into_iter().cycle()) {
        let project = Project::named("größe, 100%: a b", fixture);
        project.sh("ln -s real.txt near; ln -s \"$PWD/real.txt\" far");
        let rig = Rig::isolated(project, mode, user);
        let root = rig.project.root.display();
        let script = format!("echo $(cat near far '{root}/real.txt' ignored/data; pwd)");
        let told = rig.play(vec![write("near", "new\n"), run(&script)]);
        assert_contains(&told[1], &format!("new new new seen {root}\n"));
        assert_eq!(rig.project.read("real.txt"), "old\n");
    }
}

#[test]
fn a_link_that_a_command_leaves_is_never_written_through() {
    for mode in KINDS {
        let rig = Rig::new(
            Project::new("//- .gitignore\nout\n//- src/a\n1\n//- ../victim/a\nsafe\n"),
            mode,
        );
        let victim = rig.beside("victim").display().to_string();
        let script = format!("rm -r src; ln -s {victim} src; ln -s {victim} out");
        let told = rig.play(vec![
            run(&script),
            write("src/a", "2\n"),
            write("out/a", "3\n"),
            run("cat src/a out/a"),
        ]);
        assert_contains(&told[3], "2\n3\n");
        assert_eq!(fs::read_to_string(rig.beside("victim/a")).unwrap(), "safe\n");
    }
}

#[test]
fn a_deleted_file_is_gone_though_it_is_ignored_and_its_folder_stays() {
    for mode in KINDS {
        let rig = Rig::new(Project::new("//- .gitignore\nout/\n//- out/a\n//- src/b\n"), mode);
        let delete = call("delete_file", json!({"path": "out/a"}));
        let told = rig.play(vec![run("rm -r src"), delete, run("echo $(find * | sort)")]);
        assert_eq!(told[2], "out src\n[exit code 0]");
        assert_eq!(rig.sh("echo $(find * | sort)"), "out out/a src src/b\n[exit code 0]");
    }
}

#[test]
fn a_file_that_the_run_has_read_outlasts_the_users_swap_of_files_and_folders() {
    for mode in KINDS {
        let rig = Rig::new(Project::new("//- a\n1\n//- d/b\n2\n"), mode);
        let mut swap = rig.project.command("sh");
        swap.args(["-c", "rm -r a d; mkdir a; echo 3 > a/c; echo 4 > d"]);
        let read = |path| call("read_file", json!({"path": path}));
        let show = |turn| run(&format!("echo $(find * | sort; cat a d/b) # {turn}"));
        let after_swap = show(1).after(move || assert!(swap.status().unwrap().success()));
        let told = rig.play(vec![read("a"), read("d/b"), after_swap, show(2)]);
        assert_eq!(told[2..], ["a d d/b 1 2\n[exit code 0]"; 2]);
        assert_contains(&rig.sh("echo $(cat a/c d)"), "3 4\n");
    }
}

#[test]
fn an_ignored_file_that_a_run_has_read_can_become_a_folder() {
    for mode in KINDS {
        let rig = Rig::new(Project::new("//- .gitignore\nout/\n//- out/a\n1\n"), mode);
        rig.play(vec![call("read_file", json!({"path": "out/a"})), run("true")]);
        rig.project.sh("rm out/a; mkdir out/a; echo 2 > out/a/b");
        assert_eq!(rig.sh("cat out/a/b"), "2\n[exit code 0]");
    }
}

#[test]
fn an_ignored_file_that_a_command_makes_lasts_though_the_run_had_found_it_missing() {
    for mode in KINDS {
        let rig = Rig::new(Project::new("//- .gitignore\nout/\n//- out/a\n"), mode);
        let read = call("read_file", json!({"path": "out/b"}));
        let told = rig.play(vec![read, run("echo 1 > out/b"), run("true"), run("cat out/b")]);
        assert_eq!(told[3], "1\n[exit code 0]");
    }
}

#[test]
fn a_folder_that_a_command_locks_does_not_spoil_the_slot() {
    for mode in KINDS {
        let rig = Rig::isolated(Project::new("//- src/a\n1\n"), mode, *users().last().unwrap());
        let told = rig.play(vec![
            run("mkdir -p x/y; touch x/y/z; chmod 0 x/y x src src/a"),
            run("cat src/a"),
        ]);
        assert_contains(&told[1], "1\n[exit code 0]");
    }
}

#[test]
fn files_of_another_owner_can_be_written_in_the_shadow() {
    if !is_root() {
        return;
    }
    let script = "echo more >> a.txt && cat a.txt && stat -f -c %T .";
    let rig = Rig::isolated(Project::new("//- a.txt\nfirst\n"), Mode::Overlay, Some(ORDINARY));
    assert_contains(&rig.sh(script), "first\nmore\noverlay");
    // A user namespace cannot map this group, so the shadow is a copy.
    rig.project.sh("chgrp 4343 a.txt");
    assert_contains(&rig.sh(script), "first\nmore\n");
    let as_root = Rig::new(Project::new("//- a.txt\nfirst\n"), Mode::Overlay);
    as_root.project.sh(&format!("chown -R {ORDINARY}:{ORDINARY} ."));
    assert_contains(&as_root.sh(script), "first\nmore\noverlay");
}

#[test]
fn the_home_folder_is_no_project_but_a_folder_in_it_is() {
    for (home, expected) in [
        (".", "cannot use your home folder as a project; run Rein in your project's folder"),
        ("me", "because your home folder is inside it; run Rein in your project's folder"),
        ("..", "clean"),
    ] {
        let project = Project::new("//- a.txt\n//- me/diary\n//- ../diary\n");
        let home = project.root.join(home).canonicalize().unwrap();
        let rig = Rig::new(project.with_env("HOME", home.to_str().unwrap()), Mode::Overlay);
        assert_contains(&rig.fix("test -e a.txt -a ! -e ~/diary", vec![]).stdout, expected);
    }
}

#[test]
fn a_cache_inside_the_project_is_refused_with_the_way_to_move_it() {
    let project = Project::new("//- a.txt\n");
    let cache = project.root.join("cache");
    let project = project.with_env("XDG_CACHE_HOME", cache.to_str().unwrap());
    let ran = project.rein(&["fix", "--check", "true"]).expect_exit(2);
    assert_contains(&ran.stderr, "Rein's cache is inside the project");
    assert_contains(&ran.stderr, "set XDG_CACHE_HOME");
}
