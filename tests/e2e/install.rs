//! What a user installs: the package's sources, and the files of a release.

use std::path::Path;

use regex::Regex;

use crate::support::{Project, Ran, assert_contains, installed};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// `tests/install` builds the package itself, which takes too long to do here.
#[test]
fn the_package_holds_all_that_the_build_reads() {
    let mut cargo = std::process::Command::new("cargo");
    cargo.args(["package", "--list", "--allow-dirty", "--offline"]).current_dir(REPOSITORY);
    let listing = Ran::from(cargo.output().unwrap()).expect_exit(0).stdout;
    let root = Path::new(REPOSITORY).canonicalize().unwrap();
    let packaged: Vec<_> = listing.lines().map(|line| root.join(line)).collect();

    let included = Regex::new(r#"(?:include(?:_str|_bytes)?!\(|#\[path = )"([^"]+)""#).unwrap();
    let mut needed = vec![root.join("build.rs"), root.join("Cargo.lock")];
    let entries = ignore::WalkBuilder::new(root.join("server")).add(root.join("queries")).build();
    for path in entries.map(|it| it.unwrap().into_path()).filter(|it| it.is_file()) {
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let names = included.captures_iter(&text).map(|it| path.with_file_name(&it[1]));
        needed.extend(names.flat_map(|it| it.canonicalize()));
        needed.push(path);
    }
    assert!(needed.len() > 300);
    needed.retain(|path| !packaged.contains(path));
    assert!(needed.is_empty(), "`include` in Cargo.toml leaves out {needed:?}");
}

#[test]
fn a_release_is_packed_and_its_program_makes_a_real_fix() {
    if !installed(&["node", "npm", "unzip", "strip"]) {
        return;
    }
    let project = Project::new("//- notes.txt\n");
    crate::lsp::vscode::install_dependencies(&project);
    let scripts = format!("'{REPOSITORY}/.github/release'");
    // As in a release build. It also halves the time that packing takes.
    project.sh(&format!("strip -o rein '{}'", env!("CARGO_BIN_EXE_rein")));
    project.sh(&format!("{scripts}/package ./rein dist && {scripts}/check dist"));

    let tag = concat!("v", env!("CARGO_PKG_VERSION"));
    project.sh(&format!("! {scripts}/checksums dist v0.0.1 && {scripts}/checksums dist {tag}"));
    assert_eq!(project.sh("cd dist && sha256sum -c SHA256SUMS").matches(": OK").count(), 2);
    let archive = project.sh("tar -tzf dist/*.tar.gz");
    ["/rein.1", "/completions/_rein", "/settings.schema.json"]
        .iter()
        .for_each(|file| assert_contains(&archive, file));
    let licenses = project.sh("unzip -p dist/*.vsix extension/THIRD-PARTY-LICENSES");
    assert_contains(&licenses, "==== tree-sitter-rust ");
}
