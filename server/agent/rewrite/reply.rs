//! Finds the new code in a reply, and puts it in the place of the old.

use super::subject::{Subject, indentation_of, reindented};
use crate::context::syntax::{Language, Symbol};
use crate::model::Finish;
use crate::text::Lines;

/// The whole file with the reply's code in it. `None` where there is none, or it is the old code.
pub fn spliced(subject: &Subject, reply: &str, finish: Finish) -> Option<String> {
    let reply = reply.replace("\r\n", "\n");
    let mut blocks = code_blocks(&reply, finish);
    if blocks.is_empty() && finish == Finish::Complete && subject.symbol.is_some() {
        blocks.push(&reply);
    }
    // A reply often quotes the old code before it gives the new.
    blocks
        .into_iter()
        .filter_map(|block| with_block(subject, block))
        .find(|file| *file != subject.file)
}

fn with_block(subject: &Subject, block: &str) -> Option<String> {
    let mut file = subject.file.clone();
    let Some((language, old)) = subject.language.zip(subject.symbol.as_ref()) else {
        file.replace_range(subject.byte_range.clone(), block);
        return Some(file).filter(|_| !block.trim().is_empty());
    };
    let block = reindented(block, indentation_of(block), "");
    let (outline, lines) = (language.outline(&block), Lines::new(&block));
    // Whatever else it wrote, such as a `main` or an example, is left out.
    let first_line = outline
        .symbols
        .iter()
        .find(|it| it.name == old.name)
        .map(|new| (new.line, new.first_line, new.last_line));
    let (line, first_line, last_line) = first_line.or_else(|| as_a_whole(&block, old))?;
    let keeps_preamble = old.first_line < old.line
        && (first_line == line || is_only_comments(&block[lines.byte_range(first_line, line - 1)]));
    let (new_start, old_start) = if keeps_preamble
        || old.first_line == old.line
            && is_only_comments(&block[lines.byte_range(first_line, line.saturating_sub(1))])
    {
        (line, old.line)
    } else {
        (first_line, old.first_line)
    };
    let code =
        reindented(&block[lines.byte_range(new_start, last_line)], "", subject.indentation());
    let replaced = Lines::new(&subject.file).byte_range(old_start, old.last_line);
    file.replace_range(replaced, &code);
    let imports = outline
        .imports
        .iter()
        .filter(|it| it.parent.is_none())
        .map(|it| &block[lines.byte_range(it.line, it.last_line)]);
    let file = imports.fold(file, |file, import| with_import(language, file, import, &code));
    (language.syntax_errors(&file).len() <= language.syntax_errors(&subject.file).len())
        .then_some(file)
}

/// In some languages a method alone does not parse as a symbol.
fn as_a_whole(block: &str, old: &Symbol) -> Option<(usize, usize, usize)> {
    let is_method =
        old.parent.is_some() && block.lines().next()?.contains(&format!("{}(", old.name));
    is_method.then(|| (1, 1, Lines::new(block).count()))
}

fn is_only_comments(lines: &str) -> bool {
    lines
        .lines()
        .all(|line| ["//", "# ", "/*", "*"].iter().any(|it| line.trim_start().starts_with(it)))
}

/// Adds an import that the new code uses and the file lacks.
fn with_import(language: &Language, mut file: String, import: &str, code: &str) -> String {
    let wanted = language.outline(import).imports;
    let outline = language.outline(&file);
    let is_known = |name: &str| {
        outline.imports.iter().any(|it| it.local_name() == Some(name))
            || outline.symbols.iter().any(|it| it.name == name)
    };
    if wanted
        .iter()
        .filter_map(|it| it.local_name())
        .any(|name| code.contains(name) && !is_known(name))
    {
        let after_imports = outline
            .imports
            .iter()
            .filter(|it| it.parent.is_none())
            .map(|it| it.last_line + 1)
            .max();
        let line = after_imports.or(outline.symbols.first().map(|it| it.first_line)).unwrap_or(1);
        let offset = Lines::new(&file).byte_range(line, line).start;
        file.insert_str(
            offset,
            &if after_imports.is_some() { import.to_owned() } else { format!("{import}\n") },
        );
    }
    file
}

/// A block that was never closed counts only if the model ended the reply itself.
fn code_blocks(reply: &str, finish: Finish) -> Vec<&str> {
    let (mut blocks, mut open, mut offset) = (Vec::new(), None, 0);
    for line in reply.split_inclusive('\n') {
        let fence = line.len() - line.trim_start_matches('`').len();
        match open {
            None if fence >= 3 => open = Some((fence, offset + line.len())),
            Some((length, start)) if fence >= length && line.trim_end().len() == fence => {
                blocks.push(&reply[start..offset]);
                open = None;
            }
            _ => {}
        }
        offset += line.len();
    }
    blocks.extend(open.filter(|_| finish == Finish::Complete).map(|(_, start)| &reply[start..]));
    blocks
}
