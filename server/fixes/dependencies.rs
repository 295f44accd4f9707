//! A dependency or a Cargo feature that the compiler says is missing, and the command that adds it.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::candidate::{Candidate, Meaning, cost};
use super::place::Place;
use crate::project::{command, command_line, javascript, nearest_with, text_of};
use crate::text::minimal_edits;
use crate::verify::Verifier;

/// Asks the user, and runs the package manager in the shadow. The candidate is what that wrote.
pub fn candidates(place: &Place, verifier: &mut Verifier) -> Result<Vec<Candidate>> {
    let Some((folder, words)) = addition(place) else { return Ok(Vec::new()) };
    let (line, shadow) = (command_line(&folder, &words), verifier.shadow().clone());
    let Some(added) =
        verifier.add_dependency(place.view, &line, command(&shadow, &folder, words))?
    else {
        return Ok(Vec::new());
    };
    let mut edits = Vec::new();
    for path in added.proposal().changes.into_iter().map(|it| it.path) {
        let own = minimal_edits(&text_of(place.view, &path), &text_of(&added, &path));
        edits.extend(own.into_iter().map(|it| (path.clone(), it)));
    }
    Ok(vec![Candidate::new(format!("run `{line}`"), edits, cost::IMPORT).meaning(Meaning::Repair)])
}

/// The folder and the words of the command.
fn addition(place: &Place) -> Option<(PathBuf, Vec<String>)> {
    let (manifest, words) = match () {
        () if place.is_in("rust") => ("Cargo.toml", for_cargo(place)?),
        () if place.is_in("go") => {
            ("go.mod", vec!["go".into(), "get".into(), named(place, Told::GoPackage)?])
        }
        () if place.is_in_script() => (javascript::MANIFEST, for_npm(place)?),
        () => return None,
    };
    Some((nearest_with(place.view, place.path, &[manifest])?, words))
}

fn for_cargo(place: &Place) -> Option<Vec<String>> {
    let manifest = text_of(
        place.view,
        &nearest_with(place.view, place.path, &["Cargo.toml"])?.join("Cargo.toml"),
    );
    let manifest: toml::Table = manifest.parse().ok()?;
    let lists = |list: &str, name: &str| {
        let names = manifest.get(list).and_then(|it| it.as_table()).into_iter().flatten();
        names.map(|it| it.0).find(|it| it.replace('-', "_") == name.replace('-', "_")).cloned()
    };
    let mut words = vec!["cargo".to_owned(), "add".to_owned()];
    if let Some((name, feature)) = named(place, Told::GatedCrate).zip(named(place, Told::Feature)) {
        // Only a direct dependency's features are the project's to choose.
        let name = match lists("dependencies", &name) {
            Some(name) => name,
            None => lists("dev-dependencies", &name).inspect(|_| words.push("--dev".into()))?,
        };
        words.extend([name, "--features".into(), feature]);
        return Some(words);
    }
    let name = named(place, Told::Crate).filter(|it| lists("dependencies", it).is_none())?;
    // The compiler says the same of a module that no `mod` line declares.
    let is_own_module = |it: &PathBuf| {
        it.file_stem().is_some_and(|it| *it == *name) || it.ends_with(format!("{name}/mod.rs"))
    };
    (!place.view.files("".as_ref()).iter().any(is_own_module)).then_some(())?;
    words.extend(is_for_tests(place).then(|| "--dev".into()));
    words.push(name);
    Some(words)
}

fn for_npm(place: &Place) -> Option<Vec<String>> {
    let folder = nearest_with(place.view, place.path, &[javascript::MANIFEST])?;
    let name = named(place, Told::Types).or_else(|| named(place, Told::NpmPackage))?;
    let manifest = javascript::manifest(place.view, &folder);
    // One that is declared only needs installing, and a path alias looks like a package.
    let lists = ["dependencies", "devDependencies", "peerDependencies"];
    let is_alias =
        text_of(place.view, &folder.join("tsconfig.json")).contains(&format!("\"{name}"));
    (lists.iter().all(|it| manifest[it][&name].is_null()) && !is_alias).then_some(())?;
    let mut words = [javascript::package_manager(place.view, &folder), "add", "--ignore-scripts"]
        .map(String::from)
        .to_vec();
    words.extend((name.starts_with("@types/") || is_for_tests(place)).then(|| "-D".into()));
    words.push(name);
    Some(words)
}

fn is_for_tests(place: &Place) -> bool {
    let outline = place.outline();
    let mut around = outline
        .ancestors(outline.enclosing_line(place.finding.line()))
        .map(|it| &outline.symbols[it]);
    place.path.iter().any(|it| ["tests", "benches", "examples"].iter().any(|name| it == *name))
        || crate::project::is_test_suite_file(place.path)
        || around.any(|it| it.is_test || it.name == "tests")
}

#[derive(Clone, Copy)]
enum Told {
    Crate,
    GatedCrate,
    Feature,
    GoPackage,
    Types,
    NpmPackage,
}

/// No name starts with a dash, so none is taken for an option.
fn named(place: &Place, told: Told) -> Option<String> {
    static PATTERNS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
        [
            r"use `cargo add ([a-z_]\w*)`",
            r"found an item that was configured out\s+--> .*[/\\]registry[/\\]src[/\\][^/\\]+[/\\](\w[\w-]*?)-\d+\.\d+\.\d+",
            r"gated behind the `(\w[\w-]*)` feature",
            r"to add it:\s+go get (\w[\w./~-]*)",
            r"`npm i --save-dev (@types/[\w.-]+)`",
            r"^Cannot find module '((?:@\w[\w.-]*/)?\w[\w.-]*)(?:/[^']*)?' or its",
        ]
        .map(|it| Regex::new(it).expect("the pattern is valid"))
    });
    let diagnostic = &place.finding.diagnostic;
    let text = diagnostic.rendered.as_ref().unwrap_or(&diagnostic.message);
    Some(PATTERNS[told as usize].captures(text)?[1].to_owned())
}
