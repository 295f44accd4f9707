//! What a user installs: the package's sources, and the files of a release.

use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Stdio};

use regex::Regex;

use crate::support::{Project, Ran, assert_contains, installed, kept_aside};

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
    if !installed(&["node", "npm", "unzip", "strip", "readelf", "uvx", "wheel"]) {
        return;
    }
    let project = Project::new("//- notes.txt\n");
    crate::lsp::vscode::install_dependencies(&project);
    let scripts = format!("'{REPOSITORY}/.github/release'");
    // As in a release build. It also halves the time that packing takes.
    project.sh(&format!("strip -o rein '{}'", env!("CARGO_BIN_EXE_rein")));
    project.sh(&format!("{scripts}/package ./rein dist"));
    // This build may need the glibc of this machine, however new that is.
    project.sh(&format!("{scripts}/check dist $(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)"));
    let refusal = project.sh(&format!("! {scripts}/check dist 2.9 2>&1"));
    assert_contains(&refusal, "but users are promised 2.9");

    let tag = concat!("v", env!("CARGO_PKG_VERSION"));
    project.sh(&format!("! {scripts}/checksums dist v0.0.1 && {scripts}/checksums dist {tag}"));
    assert_eq!(project.sh("cd dist && sha256sum -c SHA256SUMS").matches(": OK").count(), 5);
    let archive = project.sh("tar -tzf dist/*.tar.gz");
    ["/rein.1", "/completions/_rein", "/settings.schema.json"]
        .iter()
        .for_each(|file| assert_contains(&archive, file));
    for command in [
        "unzip -p dist/*.vsix extension/THIRD-PARTY-LICENSES",
        "unzip -p dist/*.whl '*.dist-info/licenses/THIRD-PARTY-LICENSES'",
        "tar -xzOf dist/rein-lsp-linux-*.tgz package/THIRD-PARTY-LICENSES",
    ] {
        assert_contains(&project.sh(command), "==== tree-sitter-rust ");
    }

    project.write("python/pyproject.toml", "[project]\nname = 'a'\nversion = '1'\n");
    project.write("python/a.py", "");
    let uvx = "uvx --offline --cache-dir ../uvx-cache --from ../dist/*.whl";
    let report = project.sh(&format!("cd python && {uvx} rein-lsp doctor || true"));
    assert_contains(&report, "python3 (checks Python's syntax) is /");
    assert!(!report.contains("uvx-cache"), "uvx's Python hides the project's: {report}");
}

#[test]
fn checksums_refuse_a_package_of_another_version() {
    let project = Project::new("//- notes.txt\n");
    let checksums = format!("'{REPOSITORY}/.github/release/checksums' . v1.2.3-rc.1");
    project.sh("touch rein-lsp-1.2.3-rc.1.tgz rein_lsp-1.2.3rc1-py3-none-win_amd64.whl");
    project.sh(&checksums);
    for file in ["rein-lsp-1.2.3.tgz", "rein-lsp-linux-x64-1.2.3.tgz", "rein_lsp-1.2.3-py3.whl"] {
        let refusal = project.sh(&format!("touch {file} && ! {checksums} 2>&1 && rm {file}"));
        assert_contains(&refusal, &format!("{file} is not of"));
    }
}

#[test]
fn the_npm_launcher_is_transparent_and_names_a_missing_package() {
    if !installed(&["node"]) {
        return;
    }
    // Node.js 24 replaces itself with the program. One that is older than 22.15 starts a child.
    let Some(node24) = kept_aside("node24") else { return };
    for node in [Path::new("node"), &node24.join("bin/node")] {
        let project = Project::new("//- notes.txt\n");
        let scripts = format!("'{REPOSITORY}/.github/release'");
        project.sh(&format!("cp {scripts}/launcher.mjs ."));
        project.sh(&format!("node {scripts}/npm-manifest.mjs 1.2.3 summary > package.json"));
        let launch = |script: &str| {
            let mut command = project.command(node);
            command.args(["launcher.mjs", "-c", script, "two words", ""]);
            command.env("npm_command", "exec").env("npm_config_package", "rein-lsp");
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            command.spawn().unwrap()
        };
        let finish = |child: Child| Ran::from(child.wait_with_output().unwrap());

        let name = project.sh("node -p '`rein-lsp-${process.platform}-${process.arch}`'");
        let name = name.trim();
        assert_contains(&finish(launch("")).expect_exit(2).stderr, &format!("{name}@1.2.3"));

        // A shell stands in for the program.
        project.sh(&format!("mkdir -p node_modules/{name} && cp /bin/sh node_modules/{name}/rein"));
        let mut child = launch(r#"cat; echo "$0|$#|$npm_config_package" >&2; exit 7"#);
        child.stdin.take().unwrap().write_all(b"input").unwrap();
        let ran = finish(child).expect_exit(7);
        assert_eq!((&*ran.stdout, &*ran.stderr), ("input", "two words|1|\n"));

        assert_eq!(launch("kill -TERM $$").wait().unwrap().signal(), Some(15));
        for signal in ["INT", "TERM", "HUP"] {
            let wait = "for _ in $(seq 300); do sleep 0.1; done";
            let mut child = launch(&format!("trap 'exit 9' {signal}; echo; {wait}"));
            child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            project.sh(&format!("kill -{signal} {}", child.id()));
            finish(child).expect_exit(9);
        }
    }
}
