//! The concerns that come from running the change. Each is worded once, for the user and the model.

use std::path::{Path, PathBuf};

use super::user::spans;
use crate::checks::About;
use crate::experiments::{Alteration, Call, Outcome, Variant, Watched};
use crate::run::Concern;
use crate::text::{cut, list};

const MAX_VALUE_LETTERS: usize = 60;
const TELLING_WORDS: [&str; 10] =
    ["assert", "expect", "actual", "got", "want", "error", "left", "right", "where", "received"];
/// The parts of a TAP report that say nothing of the values.
const FRAME_LINES: [&str; 5] =
    ["error: |", "+ actual - expected", "code: ", "name: ", "operator: "];

pub fn not_run(path: &Path, lines: &[usize]) -> Concern {
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    let message = format!(
        "no test runs {noun} {} of {}",
        spans(lines),
        path.file_name().unwrap_or_default().display()
    );
    Concern::new("not_run", path, lines.first().copied(), message)
}

pub fn caught(path: &Path, line: usize, exception: &str) -> Concern {
    Concern::new(
        "error_caught",
        path,
        Some(line),
        format!("the {exception} still occurs, and is now caught"),
    )
}

pub fn unnoticed(
    Variant { alteration, path, lines, quote, .. }: &Variant,
    is_fix: bool,
) -> Concern {
    let (kind, message) = match alteration {
        Alteration::Reverted if is_fix => {
            ("unneeded_change", format!("the fix works without {quote}"))
        }
        Alteration::Reverted => {
            ("unneeded_change", format!("neither the task nor a check calls for {quote}"))
        }
        Alteration::Stubbed => {
            ("weak_test", format!("the tests pass with a stub in place of {quote}"))
        }
        Alteration::Deleted => {
            ("effect_untested", format!("no test notices if {quote} is deleted"))
        }
    };
    Concern::new(kind, path, Some(*lines.start()), message)
}

/// For the list of what the time did not allow.
pub fn experiment(Variant { alteration, path, lines, .. }: &Variant) -> String {
    let verb = match alteration {
        Alteration::Reverted => "reverting",
        Alteration::Stubbed => "stubbing",
        Alteration::Deleted => "deleting",
    };
    format!("{verb} {}:{}", path.display(), lines.start())
}

pub fn passes_without_change(path: &Path, line: Option<usize>, test: &str) -> Concern {
    Concern::new("weak_test", path, line, format!("the new {test} passes without the change too"))
}

/// Such as "`total([])` returned 0, and now raises ValueError".
pub fn example(Call { call, old, new, .. }: &Call) -> String {
    let call = cut(call, 2 * MAX_VALUE_LETTERS);
    match old.text == new.text {
        true => format!(
            "`{call}` now has another effect on `{}`",
            new.altered.first().or(old.altered.first()).map_or("its result", |it| it)
        ),
        false => format!(
            "`{call}` {}, and now {}",
            did(old, "returned", "raised"),
            did(new, "returns", "raises")
        ),
    }
}

fn did(outcome: &Outcome, returns: &str, raises: &str) -> String {
    format!(
        "{} {}",
        if outcome.raises { raises } else { returns },
        cut(&outcome.text, MAX_VALUE_LETTERS)
    )
}

pub fn behaviour(function: &Watched, call: &Call) -> Concern {
    about(function, "behaviour_changed", example(call))
}

pub fn unrepeatable(function: &Watched, call: &Call, again: &Outcome) -> Concern {
    let (first, second) = (did(&call.new, "returns", "raises"), did(again, "returns", "raises"));
    about(
        function,
        "behaviour_changed",
        format!(
            "`{}` {first} the first time, and then {second}",
            cut(&call.call, MAX_VALUE_LETTERS)
        ),
    )
}

pub fn alters(function: &Watched, call: &Call, argument: &str) -> Concern {
    about(
        function,
        "argument_changed",
        format!(
            "`{}` now changes its argument `{argument}`, as in `{}`",
            function.name,
            cut(&call.call, MAX_VALUE_LETTERS)
        ),
    )
}

pub fn ignores(function: &Watched, call: &Call, part: &str) -> Concern {
    about(
        function,
        "input_ignored",
        format!("`{part}` now has no effect on `{}`", cut(&call.call, 2 * MAX_VALUE_LETTERS)),
    )
}

fn about(function: &Watched, kind: &str, message: String) -> Concern {
    Concern::new(kind, &function.path, Some(function.line), message)
}

/// `detail` is the failure, from which the lines with the input and the values are kept.
pub fn cross_check(path: &Path, line: Option<usize>, test: &str, detail: &str) -> Concern {
    let lines = detail.lines().map(|it| it.trim().trim_start_matches(['E', '>']).trim());
    let is_telling = |line: &&str| {
        TELLING_WORDS.iter().any(|it| line.to_lowercase().contains(it))
            && !line.starts_with("at ")
            && !FRAME_LINES.iter().any(|it| line.starts_with(it))
    };
    let mut told: Vec<_> = lines.filter(is_telling).take(3).collect();
    told.extend(detail.lines().rfind(|it| !it.trim().is_empty()).filter(|_| told.is_empty()));
    let message = format!(
        "{test}, written without sight of the change, fails: {}",
        cut(&told.join(" | ").replace("; ", ", "), 5 * MAX_VALUE_LETTERS)
    );
    Concern::new("cross_check", path, line, message)
}

pub fn switched_off(path: &Path, line: usize) -> Concern {
    let message =
        format!("no check reads line {line} of {}, which is switched off here", path.display());
    Concern::new("not_checked", path, Some(line), message)
}

pub fn still_fails(path: &Path, test: &str) -> Concern {
    Concern::new("still_fails", path, None, format!("{test}, which the task names, still fails"))
}

/// One concern stands for all, since most changes of any size hold some such files.
pub fn unread(paths: &[PathBuf]) -> Option<Concern> {
    let names = list(&Vec::from_iter(paths.iter().map(|it| it.display())));
    Some(Concern::new(
        "not_checked",
        paths.first()?,
        None,
        format!("no check is known to read {names}"),
    ))
}

pub fn unparsed(path: &Path) -> Concern {
    let message = "Rein cannot parse this file, so it ran none of the checks there";
    Concern::new("check_not_run", path, None, message.to_owned())
}

pub fn check_not_run(check: &About, why: &str) -> Concern {
    Concern::new(
        "check_not_run",
        check.inputs.first().cloned().unwrap_or_default(),
        None,
        format!("{} {why}", check.tool),
    )
}
