//! Go's imports, for which its compiler suggests nothing. gofmt puts a new one in its place.

use std::collections::BTreeMap;
use std::path::Path;

use super::layout::line_end;
use super::support::Support;
use crate::context::syntax::Outline;
use crate::fixes::candidate::{Candidate, Meaning, cost};
use crate::fixes::place::{Place, is_about_unused_import};
use crate::project::{files_under, text_of};
use crate::text::Lines;

/// The everyday part of the standard library.
const STANDARD: &str = "bufio bytes cmp context errors flag fmt io iter log maps math net os path \
    reflect regexp runtime slices sort strconv strings sync syscall testing time unicode \
    container/heap container/list crypto/rand crypto/sha256 crypto/tls database/sql \
    encoding/base64 encoding/binary encoding/csv encoding/hex encoding/json encoding/xml \
    html/template io/fs log/slog math/big math/bits math/rand net/http net/http/httptest net/url \
    os/exec os/signal path/filepath sync/atomic text/tabwriter text/template unicode/utf8";

pub fn candidates(place: &Place) -> Vec<Candidate> {
    match place.unknown_name() {
        _ if is_about_unused_import(place.finding) => Vec::from_iter(removal(place)),
        Some(name) if !name.is_member && place.text[name.range.end..].starts_with('.') => {
            additions(place, name.text)
        }
        _ => Vec::new(),
    }
}

fn removal(place: &Place) -> Option<Candidate> {
    let (lines, line) = (Lines::new(&place.text), place.finding.line());
    let code = lines.line(line).split("//").next()?;
    let edit = place.edit(lines.byte_range(line, line), "");
    let title = "remove the unused import".to_owned();
    (!code.contains(['(', ')', ';']))
        .then(|| Candidate::new(title, vec![edit], cost::CERTAIN_SUGGESTION))
}

fn additions(place: &Place, name: &str) -> Vec<Candidate> {
    let is_named = |path: &&str| path.rsplit('/').next() == Some(name);
    let standard = STANDARD.split_whitespace().filter(is_named);
    let mut importers: BTreeMap<_, usize> = standard.map(|it| (it.to_owned(), 0)).collect();
    for file in files_under(place.view, Path::new(""), &["go"]) {
        let text = text_of(place.view, &file);
        let language = place.language().filter(|_| text.contains(&format!("{name}\"")));
        for import in language.map_or_else(Outline::default, |it| it.outline(&text)).imports {
            if let Some(path) = Some(import.module.trim_matches('"')).filter(is_named) {
                *importers.entry(path.to_owned()).or_default() += 1;
            }
        }
    }
    let all_importers = importers.values().sum();
    let candidate = |(path, importers): (String, usize)| {
        let (offset, text) = insertion(place, &path)?;
        let cost = Support { importers, all_importers, ..Support::default() }.cost();
        let edits = vec![place.insertion(line_end(place, offset), &text)];
        let candidate = Candidate::new(format!("add `import \"{path}\"`"), edits, cost);
        Some(candidate.meaning(Meaning::Definition(path)))
    };
    importers.into_iter().filter_map(candidate).collect()
}

/// The text, and a place on the line that it follows. The standard library's group comes first.
fn insertion(place: &Place, path: &str) -> Option<(usize, String)> {
    let imports = &place.outline().imports;
    let neighbour = if path.contains('.') { imports.last() } else { imports.first() };
    let Some(neighbour) = neighbour else {
        let root = place.root()?;
        let package = root.children(&mut root.walk()).find(|it| it.kind() == "package_clause")?;
        return Some((package.end_byte(), format!("\n\nimport \"{path}\"")));
    };
    let is_alone = Lines::new(&place.text).line(neighbour.line).starts_with("import");
    Some((neighbour.range.end, format!("\n{}\"{path}\"", if is_alone { "import " } else { "\t" })))
}
