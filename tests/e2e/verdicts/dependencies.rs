//! Dependencies that are missing, served by a registry that the test runs on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::{check, check_with, text, trust};
use crate::support::{Project, assert_contains, done, edit};

const LIBRARY: &str = r#"
//- tiny-1.0.0/Cargo.toml
[package]
name = "tiny"
version = "1.0.0"
edition = "2021"
[features]
more = []
//- tiny-1.0.0/src/lib.rs
pub fn one() -> u32 { 1 }
#[cfg(feature = "more")]
pub fn two() -> u32 { 2 }
"#;

/// A project whose cargo knows only a registry that holds the crate `tiny`.
fn project(source: &str) -> Project {
    let library = Project::new(LIBRARY);
    let script = "tar czf tiny.crate tiny-1.0.0 && python3 -c 'import hashlib; print(hashlib.sha256(open(\"tiny.crate\", \"rb\").read()).hexdigest())'";
    let checksum = library.sh(script).trim().to_owned();
    let archive = std::fs::read(library.root.join("tiny.crate")).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let settings = format!(r#"{{"dl": "{url}/crates"}}"#);
    let entry = format!(
        r#"{{"name":"tiny","vers":"1.0.0","deps":[],"cksum":"{checksum}","features":{{"more":[]}}}}"#
    );
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: String = lines.take_while(|line| !line.is_empty()).collect();
            let body = match head.split(' ').nth(1) {
                Some("/config.json") => settings.as_bytes(),
                Some("/ti/ny/tiny") => entry.as_bytes(),
                _ => &archive,
            };
            let head = format!(
                "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            );
            _ = stream.write_all(&[head.as_bytes(), body].concat());
        }
    });
    let project = Project::rust(&format!("\n[dependencies]\n//- src/lib.rs\n{source}"));
    let replacement = format!(
        "[source.crates-io]\nreplace-with = \"test\"\n[source.test]\nregistry = \"sparse+{url}/\"\n"
    );
    project.write(".cargo/config.toml", replacement);
    let home = project.scratch.path().join("cargo");
    std::fs::create_dir(&home).unwrap();
    project.with_env("CARGO_HOME", home.to_str().unwrap()).with_env("NO_PROXY", "127.0.0.1")
}

#[test]
fn declared_dependencies_are_fetched_only_for_a_trusted_project() {
    let project = project("pub fn f() -> u32 {\n    let n = 1;\n    n += tiny::one();\n    n\n}\n");
    project.write("Cargo.toml", project.read("Cargo.toml") + "tiny = \"1\"\n");
    check(&project, &["fix"], "unverified", &["run `cargo fetch`"]);
    trust(&project);
    check(&project, &["fix"], "verified", &["cargo check passes"]);
}

#[test]
fn a_new_dependency_takes_a_question_and_brings_the_lockfile_with_it() {
    let project = project("pub fn f() -> u32 {\n    tiny::one()\n}\n");
    project.sh("cargo generate-lockfile --offline");
    trust(&project);
    let steps = |times| {
        [edit("Cargo.toml", "[dependencies]\n", "[dependencies]\ntiny = \"1\"\n"), done(times)]
    };
    check_with(
        &project,
        steps(1),
        &["fix", "--no-quick-fix"],
        "unverified",
        &["run `cargo fetch`"],
    );
    let (json, _) =
        check_with(&project, steps(1), &["fix", "--no-quick-fix", "--yes"], "verified", &[]);
    assert_contains(text(&json["diff"]), "+tiny = \"1\"");
    assert_contains(text(&json["diff"]), "+name = \"tiny\"");
}

#[test]
fn a_crate_or_a_feature_that_the_compiler_names_is_added_after_one_question() {
    let project = project("pub fn f() -> u32 {\n    tiny::one()\n}\n");
    project.sh("cargo generate-lockfile --offline");
    let refused = project.rein(&["fix", "--json"]);
    assert_eq!(
        refused.stderr.matches("Did not run `cargo add tiny`").count(),
        1,
        "{}",
        refused.stderr
    );
    assert_eq!(refused.expect_verdict("failed")["diff"], "");

    check(&project, &["fix", "--yes", "--apply"], "verified", &[]);
    assert_contains(&project.read("Cargo.toml"), "tiny = \"1.0.0\"");
    assert_contains(&project.read("Cargo.lock"), "name = \"tiny\"");

    project.sh("cargo fetch");
    project.replace("src/lib.rs", "one", "two");
    check(&project, &["fix", "--yes", "--apply"], "verified", &[]);
    assert_contains(&project.read("Cargo.toml"), "features = [\"more\"]");
}
