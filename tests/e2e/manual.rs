//! The manual's links lead somewhere, and the messages and verdicts that it quotes are Rein's.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{Project, assert_contains, installed};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|it| it.unwrap().path());
    let others = ["README.md", "ARCHITECTURE.md", "queries/README.md"];
    let others = others.map(|name| Path::new(ROOT).join(name));
    docs.chain(others).filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

fn read(page: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(page)).unwrap()
}

/// The first group of each match, in order.
fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|it| it[1].to_owned()).collect()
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

/// The text of every Rust file under `path`.
fn sources(path: &Path) -> String {
    if path.is_dir() {
        fs::read_dir(path).unwrap().map(|it| sources(&it.unwrap().path())).collect()
    } else if path.extension().is_some_and(|it| it == "rs") {
        fs::read_to_string(path).unwrap()
    } else {
        String::new()
    }
}

#[test]
fn troubleshooting_quotes_messages_that_rein_has() {
    let sources = sources(&Path::new(ROOT).join("server"));
    let mut messages = captures(r"\*\*`([^`]+)`\*\*", &read("docs/troubleshooting.md"));
    assert!(messages.len() > 20, "{messages:?}");
    messages.retain(|message| !message.split('…').all(|part| sources.contains(part.trim())));
    assert_eq!(messages, [""; 0]);
}

#[test]
fn the_tutorial_gives_the_verdicts_that_it_shows() {
    if !installed(&["pytest"]) {
        return;
    }
    let tutorial = read("docs/tutorial.md");
    let files = captures(r"(?s)<<'EOF'\n(.*?)EOF\n", &tutorial);
    let additions = captures(r"(?s)```python\n(.*?)```", &tutorial);
    let project = Project::new("//- .gitignore\n__pycache__\n");
    project.write("shop.py", &files[0]);
    project.write("test_shop.py", &files[1]);
    let project = project.committed();

    // What follows a verdict's first clause depends on which linters are installed.
    let mut shown = captures(r"(?m)^((?:verified|unverified|failed): [^;\n]*)", &tutorial);
    assert_contains(&read("README.md"), &shown[1]);
    let mut expect_next_verdict = |arguments: &[&str]| {
        let ran = project.rein(arguments);
        assert_contains(&format!("{}\n{}", ran.stdout, ran.stderr), &shown.remove(0));
    };
    let replace = |path: &str, old: &str, new: &str| {
        project.write(path, project.read(path).replace(old, new));
    };

    expect_next_verdict(&["fix", "--apply"]);
    project.sh("git commit -qam import");
    replace("shop.py", "    return", &format!("{}    return", additions[0]));
    expect_next_verdict(&["check"]);
    project.write("test_shop.py", format!("{}\n\n{}", files[1], additions[1]));
    expect_next_verdict(&["check"]);
    project.sh("git commit -qam discount");
    replace("shop.py", "-=", "+=");
    expect_next_verdict(&["check"]);
    replace("test_shop.py", "def test_discount", "@pytest.mark.skip\ndef test_discount");
    expect_next_verdict(&["check"]);
    project.sh("git restore test_shop.py");
    expect_next_verdict(&["fix"]);
    assert_eq!(shown, [""; 0]);
}
