//! Diffs as `git apply` takes them, and three-way merges.

use std::fmt::Write;
use std::path::Path;

use similar::ChangeTag;
use similar::udiff::UnifiedHunkHeader;

use super::edit::{Edit, apply, diff_lines, line_edits, split_lines};

const CONTEXT_LINES: usize = 3;

/// One file's diff. `None` stands for a file that does not exist.
pub fn unified_diff(path: &Path, before: Option<&str>, after: Option<&str>) -> String {
    let (old_name, new_name) = (quoted("a", path), quoted("b", path));
    let mut diff = format!("diff --git {old_name} {new_name}\n");
    match (before, after) {
        (None, _) => diff += "new file mode 100644\n",
        (_, None) => diff += "deleted file mode 100644\n",
        _ => {}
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
        _ = writeln!(diff, "{}", UnifiedHunkHeader::new(&hunk));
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

/// Both sides' changes to `base`, or `None` if they change the same line or add at the same place.
/// Unlike git, this merges changes to neighbouring lines, since that is where a user goes on typing.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let mut edits = [line_edits(base, ours), line_edits(base, theirs)].concat();
    edits.sort_by_key(|edit| (edit.byte_range.start, edit.byte_range.end));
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
        path.iter().fold(prefix.to_owned(), |name, part| name + "/" + &part.to_string_lossy());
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
            diff += &unified_diff(Path::new(name), before, after);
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
