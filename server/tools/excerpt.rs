//! Cuts a file down to the part around some edits, which parses far faster than the whole.
//!
//! It goes by blank lines and indentation alone, so a cut can land inside a string or a statement.
//! The same cut of the old text tells: where that does not parse, the excerpt says nothing.

use std::ops::Range;

use crate::text;

/// The old and the new text of the top-level items that hold the changes. Of a long item, such as a
/// class, only the head, the edited members and the last member are kept.
pub fn around(old: &str, new: &str) -> Option<[String; 2]> {
    let edited = text::changed_range(old, new)?;
    let item = enclosing(&paragraphs(old, 0..old.len(), Some(0)), &edited, 0..old.len());
    let members = paragraphs(old, item.clone(), None);
    let member = enclosing(&members, &edited, item.clone());
    let head = &old[item.start..members.first().map_or(item.start, |&it| it.min(member.start))];
    let tail = &old[members.last().map_or(item.end, |&it| it.max(member.end))..item.end];
    let new_member = member.start..new.len() - (old.len() - member.end);
    Some([&old[member], &new[new_member]].map(|middle| [head, middle, tail].concat()))
}

/// Where code starts after a blank line: at this indentation, or else at the least that is not 0.
fn paragraphs(text: &str, within: Range<usize>, indent_bytes: Option<usize>) -> Vec<usize> {
    let starts = text[within.clone()].match_indices('\n').map(|(at, _)| within.start + at + 1);
    let indented = |start: usize| {
        let (above, below) = text[..within.end].split_at(start);
        let is_after_blank = above.ends_with("\n\n") || above.ends_with("\n\r\n");
        let code = is_after_blank.then(|| below.trim_start_matches([' ', '\t']))?;
        let is_opening = code.starts_with(|it: char| it.is_alphabetic() || "#@/".contains(it));
        is_opening.then_some((start, below.len() - code.len()))
    };
    let all: Vec<(usize, usize)> = starts.filter_map(indented).collect();
    let wanted = indent_bytes.or_else(|| all.iter().map(|it| it.1).filter(|&it| it > 0).min());
    all.into_iter().filter(|it| Some(it.1) == wanted).map(|it| it.0).collect()
}

fn enclosing(starts: &[usize], edited: &Range<usize>, whole: Range<usize>) -> Range<usize> {
    let start = starts.iter().rfind(|&&it| it < edited.start).unwrap_or(&whole.start);
    *start..*starts.iter().find(|&&it| it > edited.end).unwrap_or(&whole.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_the_head_the_edited_member_and_the_end() {
        let old = "use x;\n\nimpl A {\n\tfn a() {}\n\n\tfn b() {}\n\n\tfn c() {\n\t\t1;\n\n\t\t2;\n\t}\n\n\
            \tfn d() {}\n\n\tfn e() {}\n}\n\nfn f() {}\n";
        let (head, tail) = ("impl A {\n\tfn a() {}\n\n", "\tfn e() {}\n}\n\n");
        let c = "\tfn c() {\n\t\t1;\n\n\t\t2;\n\t}\n\n";
        let cases = [
            ("2;", "2; é(", [head, c, tail].concat()),
            ("fn a", "fn a b", [head, tail].concat()),
            ("e()", "e(", [head, tail].concat()),
            ("f()", "f(", "fn f() {}\n".to_owned()),
            ("use x;", "use", "use x;\n\n".to_owned()),
        ];
        for (from, to, kept) in cases {
            for ending in ["\n", "\r\n"] {
                let (old, kept) = (old.replace('\n', ending), kept.replace('\n', ending));
                let new = old.replace(from, to);
                let excerpts = around(&old, &new);
                assert_eq!(excerpts, Some([kept.clone(), kept.replace(from, to)]), "{from}");
            }
        }
    }
}
