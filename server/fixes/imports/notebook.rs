//! Imports for a notebook: those that a module with the same cell in it would get.

use anyhow::Result;

use super::python;
use crate::checks::finding::Finding;
use crate::fixes::candidate::Candidate;
use crate::fixes::place::{Place, UnknownName};
use crate::fixes::probe::Probe;
use crate::run::Span;
use crate::text::notebook::Cell;

pub fn candidates(place: &Place, name: &UnknownName, probe: &mut Probe) -> Result<Vec<Candidate>> {
    let cells = Vec::from_iter(Cell::all(&place.text).into_iter().flatten());
    // A cell's magic must stay on its first line.
    let first = cells.iter().find(|it| !it.code.starts_with("%%"));
    let (Some(first), Some(own)) = (first, cells.iter().find(|it| it.holds(name.range.start)))
    else {
        return Ok(Vec::new());
    };
    let (mut view, module) = (place.view.clone(), place.path.with_extension("ipynb.py"));
    view.write(&module, &own.code)?;
    let mut finding: Finding = place.finding.clone();
    finding.diagnostic.span = Span::line(module, 1);
    let in_module = Place::new(&view, &finding);
    let Some(name) = in_module.unknown_name() else { return Ok(Vec::new()) };
    let in_notebook = |candidate: Candidate| {
        let statement = candidate.title.strip_prefix("add `")?.strip_suffix('`')?;
        let start = first.offset(1, 1);
        let edits = vec![place.edit(start..start, &first.escape(&format!("{statement}\n")))];
        Some(Candidate { edits, project_import: None, ..candidate })
    };
    Ok(python::candidates(&in_module, &name, probe)?.into_iter().filter_map(in_notebook).collect())
}
