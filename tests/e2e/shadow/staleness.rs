//! A command sees builds of its own text alone, whatever was built before and by whom.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use super::rig::{KINDS, MODES, Rig, run, write};
use crate::support::{Project, Step, assert_contains, done, installed};

struct Language {
    project: fn() -> Project,
    source: &'static str,
    /// All of one length, so that no size gives a change away.
    text: fn(u8) -> String,
    run: &'static str,
}

/// The model edits and takes back, commands edit, and the user saves, restores old files and builds,
/// between and during runs. Every command must print the value that its view holds.
fn check(language: &Language, runs: usize) {
    for mode in KINDS {
        let (rig, mut random) = (Rig::new((language.project)(), mode), fastrand::Rng::with_seed(7));
        let (path, mut on_disk) = (rig.project.root.join(language.source), 0);
        rig.project.write(&path, (language.text)(on_disk));
        rig.project.sh(language.run);
        for _ in 0..runs {
            let (mut steps, mut expected, mut pinned) = (Vec::<Step>::new(), Vec::new(), None);
            for turn in 0..4 {
                let value = (pinned.unwrap_or(on_disk) + random.u8(1..3)) % 3;
                let (text, show) = ((language.text)(value), format!("{} # {turn}", language.run));
                if turn > 0 && random.bool() {
                    steps.push(write(language.source, &text));
                    steps.push(run(&show));
                    pinned = Some(value);
                } else if turn > 0 && random.bool() {
                    steps.push(run(&format!("printf %s '{text}' > {}; {show}", language.source)));
                    steps.push(run(&show));
                    pinned = Some(value);
                } else {
                    let mut build = rig.project.command("sh");
                    build.args(["-c", language.run]).env_remove("PYTHONDONTWRITEBYTECODE");
                    let (path, is_backdated, builds) = (path.clone(), random.bool(), random.bool());
                    steps.push(run(&show).after(move || {
                        fs::write(&path, text).unwrap();
                        if is_backdated {
                            let long_ago = SystemTime::now() - Duration::from_secs(9999);
                            File::open(&path).unwrap().set_modified(long_ago).unwrap();
                        }
                        assert!(!builds || build.output().unwrap().status.success());
                    }));
                    on_disk = value;
                }
                expected.push((steps.len() - 1, pinned.unwrap_or(on_disk)));
            }
            let told = rig.play(steps);
            for (step, value) in expected {
                assert_contains(&told[step], &format!("value {value}"));
            }
        }
    }
}

#[test]
fn cargo_never_reuses_the_build_of_another_text() {
    let rust = Language {
        project: || {
            Project::rust(
                "//- src/main.rs\nmod value;\nfn main() { println!(\"value {}\", value::V) }",
            )
        },
        source: "src/value.rs",
        text: |value| format!("pub const V: u8 = {value};"),
        run: "cargo run -q",
    };
    check(&rust, 3);
}

#[test]
fn python_never_reuses_the_bytecode_of_another_text() {
    let python = Language {
        project: || Project::new("//- main.py\nimport value\nprint('value', value.V)"),
        source: "value.py",
        text: |value| format!("V = {value}"),
        run: "/usr/bin/python3 main.py",
    };
    if installed(&["/usr/bin/python3"]) {
        check(&python, 5);
    }
}

#[test]
fn make_never_reuses_the_build_of_another_text() {
    const FILES: &str = "//- Makefile\nshow: value.c\n\tcc -o show value.c\n";
    for mode in KINDS.into_iter().filter(|_| installed(&["make", "cc"])) {
        let rig = Rig::new(Project::new(FILES), mode);
        let text = |value| format!("int main(void) {{ return {value}; }}\n");
        rig.project.write("value.c", text(1));
        let mut build = rig.project.command("make");
        let users_build = move || assert!(build.output().unwrap().status.success());
        let steps =
            vec![write("value.c", &text(2)), run("true"), run("make && ./show").after(users_build)];
        assert_contains(&rig.play(steps)[2], "exit code 2");
        assert_contains(&rig.sh("make && ./show"), "exit code 1");
    }
}

#[test]
fn a_check_sees_nothing_that_a_command_left_outside_the_proposal() {
    let fixture = "//- .gitignore\nlocal/\n*.flag\n//- local/setting\noff\n//- a.txt\n";
    for mode in MODES {
        let rig = Rig::new(Project::new(fixture), mode).trusted();
        let goal =
            "grep -q on local/setting || test -e a.flag || test -e local/new || ! touch a.flag";
        let steps = vec![
            run("echo on > local/setting; touch a.flag local/new; echo edited > a.txt"),
            run("cat local/setting; ls a.flag"),
            done(3),
        ];
        let (ran, model) = rig.rein(&["fix", "--check", goal, "--json", "--yes"], steps);
        assert_contains(&model.told(2), "on\na.flag");
        ran.expect_verdict("failed");
    }
}

#[test]
fn an_ignored_source_that_is_taken_back_is_built_again() {
    let fixture = "//- .gitignore\nlocal.rs\n//- src/local.rs\npub const V: u8 = 1;\n//- src/main.rs\nmod local;\nfn main() { std::process::exit(local::V.into()) }";
    for mode in KINDS {
        let rig = Rig::new(Project::rust(fixture), mode);
        assert_contains(&rig.sh("sed -i s/1/0/ src/local.rs; cargo run -q"), "exit code 0");
        assert_contains(&rig.sh("cargo run -q"), "exit code 1");
    }
}

#[test]
fn a_checkout_under_a_kept_slot_shows_through() {
    for mode in KINDS {
        let rig = Rig::new(Project::new("//- old/a\n1\n//- swap\n1\n//- kept\n1\n"), mode);
        rig.play(vec![run("echo 2 | tee old/a swap kept"), run("true")]);
        rig.project.sh("rm -r old swap; mkdir swap new; echo 3 | tee swap/b new/c; chmod +x kept");
        let told = rig.sh("echo $(find * | sort; cat kept swap/b; test -x kept && echo runs)");
        assert_contains(&told, "kept new new/c swap swap/b 1 3 runs");
    }
}
