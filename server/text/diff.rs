//! Diffs as `git apply` takes them, and three-way merges.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use similar::{ChangeTag, DiffOp};

use super::edit::{Edit, apply, diff_lines, line_edits, split_lines};
use crate::sort::Sort;

const CONTEXT_LINES: usize = 3;

/// A file on one side of a diff.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub path: &'a Path,
    /// `None` stands for a file that does not exist.
    pub text: Option<&'a str>,
    pub is_executable: bool,
}

/// One file's diff.
pub fn unified_diff(old: Side, new: Side) -> String {
    let (old_name, new_name) = (quoted("a/", old.path), quoted("b/", new.path));
    let (before, after) = (old.text, new.text);
    let [old_mode, new_mode] = [old, new].map(|it| if it.is_executable { 100755 } else { 100644 });
    let mut diff = format!("diff --git {old_name} {new_name}\n");
    _ = match (before, after) {
        (None, _) => writeln!(diff, "new file mode {new_mode}"),
        (_, None) => writeln!(diff, "deleted file mode {old_mode}"),
        _ if old_mode != new_mode => writeln!(diff, "old mode {old_mode}\nnew mode {new_mode}"),
        _ => Ok(()),
    };
    if old.path != new.path {
        let [from, to] = [old, new].map(|it| quoted("", it.path));
        _ = writeln!(diff, "rename from {from}\nrename to {to}");
    }
    // The library's own line splitter also breaks at a lone carriage return, and git does not.
    let old = split_lines(before.unwrap_or_default());
    let new = split_lines(after.unwrap_or_default());
    let hunks = similar::group_diff_ops(diff_lines(&old, &new), CONTEXT_LINES);
    if !hunks.is_empty() {
        let label = |name: String, text: Option<&str>| match text {
            None => "/dev/null".to_owned(),
            Some(_) if name.contains(' ') => name + "\t",
            Some(_) => name,
        };
        _ = writeln!(diff, "--- {}\n+++ {}", label(old_name, before), label(new_name, after));
    }
    for hunk in hunks {
        _ = writeln!(
            diff,
            "@@ -{} +{} @@",
            span(&hunk, DiffOp::old_range),
            span(&hunk, DiffOp::new_range)
        );
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            diff.push(match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            });
            diff += change.value();
            if !change.value().ends_with('\n') {
                diff += "\n\\ No newline at end of file\n";
            }
        }
    }
    diff
}

/// One side of a hunk's header. An empty side names the line before it.
fn span(hunk: &[DiffOp], side: fn(&DiffOp) -> std::ops::Range<usize>) -> String {
    let start = hunk.first().map_or(0, |it| side(it).start);
    match hunk.iter().map(|it| side(it).len()).sum() {
        0 => format!("{start},0"),
        1 => (start + 1).to_string(),
        count => format!("{},{count}", start + 1),
    }
}

/// How much of the longer text lies in lines that both have, in any order.
pub fn shared_percent(one: &str, other: &str) -> usize {
    let mut unmatched: HashMap<&str, usize> = HashMap::new();
    one.split_inclusive('\n').for_each(|line| *unmatched.entry(line).or_default() += 1);
    let shared = other.split_inclusive('\n').filter(|line| {
        unmatched.get_mut(line).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    });
    100 * shared.map(str::len).sum::<usize>() / one.len().max(other.len()).max(1)
}

/// Both sides' changes to `base`, or `None` if they change the same line or add at the same place.
/// Unlike git, this merges changes to neighbouring lines, since that is where a user goes on typing.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let mut edits = [line_edits(base, ours), line_edits(base, theirs)].concat();
    edits.stable_sort_by_key(|edit| (edit.byte_range.start, edit.byte_range.end));
    edits.dedup();
    let clash = |[first, next]: &[Edit; 2]| {
        let is_shared = |line: &str| next.new_text.lines().any(|it| it == line);
        let is_insertion = first.byte_range.is_empty() || next.byte_range.is_empty();
        // Both sides may have added that line, and a merge would then have it twice.
        let may_repeat = is_insertion && first.new_text.lines().any(is_shared);
        let lacks_line_break = !first.new_text.is_empty() && !first.new_text.ends_with('\n');
        first.byte_range == next.byte_range
            || (first.byte_range.end == next.byte_range.start && (may_repeat || lacks_line_break))
    };
    (!edits.array_windows().any(clash)).then(|| apply(base, &edits))?
}

/// A name that could pass for a line of the diff is quoted, as git does.
fn quoted(prefix: &str, path: &Path) -> String {
    let name =
        prefix.to_owned() + &Vec::from_iter(path.iter().map(|it| it.to_string_lossy())).join("/");
    let is_special = |letter: char| letter.is_ascii_control() || matches!(letter, '"' | '\\');
    if !name.contains(is_special) {
        return name;
    }
    let escape = |letter| match is_special(letter) {
        true => format!("\\{:03o}", u32::from(letter)),
        false => letter.to_string(),
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;

    #[test]
    fn git_applies_the_diff() {
        let cases = [
            ("plain.rs", Some("a\nb\n"), Some("a\nc\n")),
            ("with space é%.py", Some("a\r\nb"), Some("a\r\nc")),
            ("quote\"\n+.txt", Some("\u{feff}a\rb\n"), Some("\u{feff}a\rc\n")),
            ("new.txt", None, Some("x\n")),
            ("empty.txt", None, Some("")),
            ("gone.txt", Some("x\n"), None),
        ];
        let folder = tempfile::tempdir().unwrap();
        let mut diff = String::new();
        for (name, before, after) in cases {
            if let Some(before) = before {
                fs::write(folder.path().join(name), before).unwrap();
            }
            let side = |text| Side { path: Path::new(name), text, is_executable: false };
            diff += &unified_diff(side(before), side(after));
        }
        fs::write(folder.path().join("patch"), diff).unwrap();
        let git = Command::new("git").args(["apply", "patch"]).current_dir(&folder).output();
        assert!(git.as_ref().unwrap().status.success(), "{git:?}");
        for (name, _, after) in cases {
            assert_eq!(fs::read_to_string(folder.path().join(name)).ok().as_deref(), after);
        }
    }

    #[test]
    fn a_merge_keeps_both_sides_or_refuses() {
        for (base, ours, theirs, merged) in [
            ("a\nb\nc", "A\nb\nc", "a\nb\nC", Some("A\nb\nC")),
            ("a\nb\n", "A\nb\n", "a\nB\n", Some("A\nB\n")),
            ("a\n", "A\n", "a\ntyped", Some("A\ntyped")),
            ("a\n", "A\n", "typed\na\n", Some("typed\nA\n")),
            ("a\nb\n", "A\nb\n", "A\nB\n", Some("A\nB\n")),
            ("a\n", "b\n", "c\n", None),
            ("a\n", "a\nb\n", "a\nc\n", None),
            ("a\nb\n", "", "a\nbetween\nb\n", None),
            ("a\n", "A", "a\nb\n", None),
            ("a\n", "new\na\n", "new\nA\n", None),
        ] {
            assert_eq!(merge(base, ours, theirs).as_deref(), merged, "{ours:?} and {theirs:?}");
            assert_eq!(merge(base, theirs, ours).as_deref(), merged, "{theirs:?} and {ours:?}");
        }
    }
}
