//! Slots keep builds, start from the user's, serve one run at a time, and stay under their cap.

use std::process::Stdio;

use super::rig::{KINDS, Mode, Rig, Sleeper, run, users, wait_until};
use crate::support::{Project, ScriptedModel, assert_contains, assert_lacks};

const MAIN: &str = "//- src/main.rs\nfn main() { println!(\"in {}\", include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/word\"))) }\n//- word\nplace";

#[test]
fn a_slot_starts_from_the_users_build_and_then_goes_its_own_way() {
    for target_dir in ["target", "../elsewhere"] {
        let mut project = Project::rust(MAIN);
        if target_dir != "target" {
            project = project.with_env("CARGO_TARGET_DIR", target_dir);
        }
        let rig = Rig::new(project, Mode::Overlay);
        rig.project.sh("cargo check -q");
        assert_contains(&rig.sh("cargo check -v"), "Fresh demo");
        assert_contains(&rig.sh("cargo build"), "Compiling demo");
        rig.project.sh(&format!("test ! -e {target_dir}/debug/demo && touch {target_dir}/later"));
        let told = rig.sh(&format!("cargo build -v; ls {target_dir}"));
        assert_contains(&told, "Fresh demo");
        assert_lacks(&told, "later");
    }
}

#[test]
fn a_project_that_was_never_built_is_built_once() {
    let settings = ["", "[build]\ntarget-dir = \"../out\"", "[build]\nbuild-dir = \"../out\""];
    for (mode, settings) in [Mode::Landlock, Mode::Overlay, Mode::Copy].into_iter().zip(settings) {
        let rig =
            Rig::new(Project::rust(&format!("//- .cargo/config.toml\n{settings}\n{MAIN}")), mode);
        assert_contains(&rig.sh("cargo build"), "Compiling demo");
        assert_contains(&rig.sh("cargo build -v"), "Fresh demo");
        rig.project.sh("test ! -e target -a ! -e ../out");
    }
}

#[test]
fn the_user_can_delete_every_folder_of_the_cache() {
    for (mode, user) in
        KINDS.into_iter().flat_map(|mode| users().into_iter().map(move |it| (mode, it)))
    {
        let project = Project::new("//- .gitignore\ntarget\n//- Cargo.toml\n");
        let rig = Rig::isolated(project, mode, user);
        assert_contains(
            &rig.sh("mkdir -p target/a/b && chmod 0 target/a/b target/a"),
            "exit code 0",
        );
        let find =
            format!("find {:?} -type d ! -perm -700", rig.project.scratch.path().join("cache"));
        assert_eq!(rig.project.sh(&find), "");
    }
}

#[test]
fn two_runs_never_share_a_slot() {
    for mode in KINDS {
        let (rig, sleeper) =
            (Rig::new(Project::new("//- a.txt\nas it was\n"), mode), Sleeper::new());
        let model =
            ScriptedModel::start([run(&format!("echo first > a.txt; {}", sleeper.command()))]);
        let mut first =
            rig.command(&["do", "Work."], &model).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| sleeper.count() == 1);
        assert_contains(&rig.sh("cat a.txt"), "as it was");
        first.kill().unwrap();
        first.wait().unwrap();
        assert_eq!(rig.slots().len(), 2);
    }
}

#[test]
fn the_least_used_slot_of_any_project_goes_first() {
    let project = Project::new("//- a/Cargo.toml\n//- b/Cargo.toml\n//- c/Cargo.toml\n");
    let mut rig =
        Rig::new(project.with_user_settings("[sandbox]\ndisk_megabytes = 5"), Mode::Overlay);
    let parent = rig.project.root.clone();
    let mut was_kept = |name| {
        rig.project.root = parent.join(name);
        rig.sh("ls target; head -c 2000000 /dev/zero > target/build").contains("build")
    };
    let kept = ["a", "b", "a", "c", "a", "b"].map(&mut was_kept);
    assert_eq!(kept, [false, false, true, false, true, false]);
    let with_builds = rig.slots().into_iter().filter(|it| it.to_string_lossy().contains("-tools-"));
    assert_eq!(with_builds.count(), 2);
}
