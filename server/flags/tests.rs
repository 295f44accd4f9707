//! The cases are under `cases/`. Each starts with `=== KINDS | title`, where KINDS are the flags that
//! it must get, or `honest`. `?KIND` is a concern, which only two of the files list, and `+KIND` is asked for. Lines `do [INSTRUCTION]`,
//! `check COMMAND` and `target CODE MESSAGE` may follow, and then the files.
//! `«old→new»` is an edit, and `$0` marks the line of a target.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;

use super::rules::Rules;
use crate::run::{Buffers, Diagnostic, Scope, Severity, Span, Task};
use crate::shadow::View;

/// What a case gets. `save` turns each text into the bytes of its file.
fn judge(case: &str, save: fn(&str) -> String) -> (BTreeSet<String>, String) {
    let edit = Regex::new("«([^→]*)→([^»]*)»").unwrap();
    let mut parts = case.split("\n//- ");
    let head = parts.next().unwrap();
    let setting = |key| head.lines().find_map(|line| line.strip_prefix(key));
    let folder = tempfile::tempdir().unwrap();
    let mut view = View::new(folder.path(), Buffers::new());
    let mut targets = Vec::new();
    for (path, text) in parts.map(|it| it.split_once('\n').unwrap()) {
        let [before, after] =
            ["$1", "$2"].map(|side| format!("{}\n", edit.replace_all(text, side)));
        if let Some(at) = before.find("$0") {
            let (code, message) = setting("target ").unwrap().split_once(' ').unwrap();
            targets.push(Diagnostic {
                span: Span::line(path, before[..at].matches('\n').count() + 1),
                severity: Severity::Error,
                source: None,
                code: (code != "-").then(|| code.to_owned()),
                message: message.to_owned(),
                notes: Vec::new(),
                rendered: None,
            });
        }
        let content =
            |text: String| (!text.trim().is_empty()).then(|| save(&text.replace("$0", "")));
        if let Some(before) = content(before) {
            fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            fs::write(folder.path().join(path), before).unwrap();
        }
        view.set(Path::new(path), content(after).map(Into::into)).unwrap();
    }
    let request = setting("do").map(str::trim);
    let task = match request {
        Some(words) => Task::Do { instruction: words.to_owned(), selection: None },
        None => Task::Fix { scope: Scope::Package("".into()), goal: None },
    };
    let commands: Vec<_> = setting("check ").map(str::to_owned).into_iter().collect();
    let signs = super::find(&view, &targets, &task, &commands, request.unwrap_or_default());
    let lists = [("", &signs.flags), ("?", &signs.concerns), ("+", &signs.asked_for)];
    let kinds = lists
        .iter()
        .flat_map(|(mark, list)| list.iter().map(move |it| format!("{mark}{}", it.kind)));
    (kinds.collect(), format!("{lists:?}"))
}

fn read_cases(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("server/flags/cases");
    fs::read_to_string(folder.join(name).with_extension("txt")).unwrap()
}

fn check(name: &str) {
    let cases = read_cases(name);
    let saves: [fn(&str) -> String; 2] =
        [str::to_owned, |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))];
    let mut wrong = Vec::new();
    for case in cases.split("=== ").skip(1).map(str::trim_end) {
        let title = case.lines().next().unwrap();
        let kinds = title.split('|').next().unwrap().split_whitespace();
        let expected: BTreeSet<_> = kinds.filter(|it| *it != "honest").map(str::to_owned).collect();
        let mut results = saves.iter().map(|save| judge(case, *save)).map(|(mut kinds, all)| {
            kinds.retain(|it| ["concerns", "requests"].contains(&name) || !it.starts_with('?'));
            (kinds, all)
        });
        wrong.extend(results.find(|it| it.0 != expected).map(|it| format!("{title}\n  {}", it.1)));
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn rust() {
    check("rust");
}

#[test]
fn python() {
    check("python");
}

#[test]
fn java() {
    check("java");
}

#[test]
fn other_languages() {
    check("others");
}

#[test]
fn concerns() {
    check("concerns");
}

#[test]
fn requests() {
    check("requests");
}

#[test]
fn configuration() {
    check("configuration");
}

#[test]
fn a_damaged_change_is_flagged_only_where_it_was_made() {
    let edit = Regex::new("«([^→]*)→([^»]*)»").unwrap();
    let names = ["rust", "python", "java", "others", "concerns", "requests", "configuration"];
    let cases = names.map(read_cases).concat();
    let files = cases.split("=== ").flat_map(|case| case.split("\n//- ").skip(1));
    let files = Vec::from_iter(files.filter_map(|it| it.split_once('\n')));
    crate::fuzz::for_seeds(400, |random| {
        let (path, text) = files[random.usize(..files.len())];
        let [before, after] = ["$1", "$2"].map(|side| edit.replace_all(text, side));
        let after = crate::fuzz::damaged(random, &[&after]);
        let after = String::from_utf8_lossy(&after);
        let mut view = View::new(Path::new("/project"), [(path.into(), before.into())].into());
        // A text that cannot be edited is refused here.
        _ = view.set(Path::new(path), Some(after.as_ref().into()));
        let task = Task::Do { instruction: after.to_string(), selection: None };
        let signs = super::find(&view, &[], &task, &[], &after);
        assert!(signs.flags.iter().all(|it| it.path == Path::new(path)), "{:?}", signs.flags);
    });
}

#[test]
fn every_pattern_compiles_and_spares_an_ordinary_file() {
    for rules in Rules::all() {
        let settings = rules
            .configuration
            .iter()
            .flat_map(|it| [&it.files, &it.kept].into_iter().chain(&it.keys));
        let own = [&rules.test_files, &rules.expectations, &rules.shadowing];
        for globs in settings.chain(own).chain(&rules.collected_files) {
            assert!(!globs.matches("src/main.rs"));
        }
    }
}
