//! Toolchains, environments and neighbouring packages work in every shadow.

use super::rig::{MODES, Rig, run, users};
use crate::support::{Project, assert_contains, done, edit, installed};

const HOME: &str = r#"
//- a.txt
//- ../home/.manager/shims/snake
#!/bin/sh
exec "$HOME/.manager/versions/1/bin/snake"
//- ../home/.manager/versions/1/bin/snake
#!/bin/sh
echo shim
//- ../home/apps/tool-1/bin/tool
#!/bin/sh
cat "$(dirname "$(readlink -f "$0")")/../lib/word"
//- ../home/apps/tool-1/lib/word
linked
//- ../home/.local/share/diary
private
"#;

#[test]
fn shims_and_linked_programs_work_and_open_nothing_beside_them() {
    for (mode, user) in MODES[..3].iter().flat_map(|mode| users().into_iter().map(|it| (*mode, it)))
    {
        let project = Project::new(HOME);
        project.sh("cd ../home; chmod -R +x .manager apps; mkdir .local/bin .local/lib; ln -s tool-1 apps/current; ln -s ../../apps/current/bin/tool .local/bin");
        let mut rig = Rig::isolated(project, mode, user);
        let search_path = format!(
            "{0}/.manager/shims:{0}/.local/bin:/usr/bin:/bin",
            rig.beside("home").display()
        );
        rig.project = rig.project.with_env("PATH", &search_path);
        let told = rig.sh("echo $(snake; tool; cat ~/.local/share/diary 2>/dev/null) end");
        assert_contains(&told, "shim linked end");
    }
}

#[test]
fn an_editable_install_imports_the_shadows_sources() {
    if !installed(&["/usr/bin/python3"]) {
        return;
    }
    let install = r#"/usr/bin/python3 -m venv --without-pip $ENV; cd $ENV; site=$(echo lib/*/site-packages)
        echo "$OLDPWD/src" > $site/__editable__.demo.pth
        mkdir $site/library; echo 'EXPECTED = 2' > $site/library/__init__.py
        printf '#!%s\nimport demo, library\nassert demo.VALUE == library.EXPECTED\n' $PWD/bin/python > bin/verify
        chmod +x bin/verify"#;
    let places = [".venv", "../outside"];
    for (mode, place) in MODES.into_iter().flat_map(|mode| places.map(|place| (mode, place))) {
        let project = Project::new("//- src/demo/__init__.py\nVALUE = 1\n").with_env("ENV", place);
        project.sh(install);
        let place = project.root.join(place).canonicalize().unwrap();
        let mut rig = Rig::isolated(project, mode, *users().last().unwrap());
        rig.project =
            rig.project.with_env("PATH", &format!("{}/bin:/usr/bin:/bin", place.display()));
        let rig = rig.trusted();
        let before = rig.project.snapshot();
        rig.fix("verify", vec![edit("src/demo/__init__.py", "1", "2"), done(1)])
            .expect_verdict("verified");
        assert_eq!(rig.project.snapshot(), before);
    }
}

#[test]
fn an_enclosing_workspace_and_a_path_dependency_are_found() {
    let fixture = r#"
//- Cargo.toml
[workspace]
members = ["member"]
package.version = "1.0.0"
//- member/.rein.toml
//- member/Cargo.toml
[package]
name = "member"
edition = "2021"
version.workspace = true
[dependencies]
near.path = "../../near"
//- member/src/lib.rs
pub const A: u8 = near::WRONG;
//- ../near/Cargo.toml
package = { name = "near", version = "1.0.0", edition = "2021" }
//- ../near/src/lib.rs
pub const RIGHT: u8 = 1;
"#;
    for mode in &MODES[..3] {
        let mut rig = Rig::new(Project::new(fixture), *mode);
        let (before, workspace) = (rig.project.snapshot(), rig.project.root.clone());
        rig.project.root.push("member");
        let told = rig.play(vec![edit("src/lib.rs", "WRONG", "RIGHT"), run("cargo check")]);
        assert_contains(&told[1], "exit code 0");
        rig.project.root = workspace;
        assert_eq!(rig.project.snapshot(), before);
    }
}

#[test]
fn cargos_home_is_private_and_keeps_no_settings() {
    let project = Project::rust("//- src/lib.rs\n//- ../cargo/registry/theirs\n");
    let home = project.root.with_file_name("cargo");
    let rig = Rig::new(project.with_env("CARGO_HOME", home.to_str().unwrap()), MODES[0]);
    assert_contains(
        &rig.sh("cargo check -q && cd $CARGO_HOME && touch registry/ours config.toml"),
        "exit code 0",
    );
    assert_contains(
        &rig.sh("cd $CARGO_HOME; echo $(ls . registry)"),
        ".: registry registry: ours theirs",
    );
    assert_eq!(rig.project.sh("cd ../cargo; find . -type f"), "./registry/theirs\n");
}
