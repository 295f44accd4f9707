//! The manual's links lead somewhere, and the README leads to every page.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|it| it.unwrap().path());
    let top = ["README.md", "ARCHITECTURE.md"].map(|name| Path::new(ROOT).join(name));
    docs.chain(top).filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

fn without_code_blocks(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// Each link's file, and its anchor or "".
fn links(page: &Path) -> Vec<(PathBuf, String)> {
    let link = Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    let place = |found: regex::Captures| {
        let file = if found[1].is_empty() { page.into() } else { page.with_file_name(&found[1]) };
        (file, found[2].to_owned())
    };
    link.captures_iter(&without_code_blocks(page)).map(place).collect()
}

/// As GitHub makes them of the headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    without_code_blocks(page).lines().filter(|it| it.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut broken = Vec::new();
    for page in pages() {
        for (file, anchor) in links(&page) {
            if !file.exists() || !anchor.is_empty() && !anchors(&file).contains(&anchor) {
                broken.push(format!("{}: {}#{anchor}", page.display(), file.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = Path::new(ROOT).join("README.md");
    let (linked, mut unlinked) = (links(&readme), pages());
    unlinked.retain(|page| *page != readme && linked.iter().all(|(file, _)| file != page));
    assert_eq!(unlinked, Vec::<PathBuf>::new());
}
