//! Imports that would supply an unknown name, ranked by the project's own, and written in its style.

mod go;
pub mod layout;
pub mod python;
mod python_layout;
mod rust;
mod rust_layout;

use anyhow::Result;

pub use self::rust::suggested_path;
use super::candidate::{Candidate, cost};
use super::place::Place;
use super::probe::Probe;

pub fn candidates(place: &Place, probe: &mut Probe) -> Result<Vec<Candidate>> {
    match place.unknown_name() {
        _ if place.is_in("rust") => Ok(rust::candidates(place)),
        _ if place.is_in("go") => Ok(go::candidates(place)),
        Some(name) if place.is_in("python") && !name.is_member => {
            python::candidates(place, &name, probe)
        }
        _ => Ok(Vec::new()),
    }
}

/// What the project's code says for one definition of a name.
#[derive(Default)]
struct Support {
    /// How many other files import it.
    importers: usize,
    /// How many import any definition of that name.
    all_importers: usize,
    /// The file imports something else from the same module.
    is_neighbour: bool,
    is_projects_own: bool,
}

impl Support {
    fn cost(&self) -> u32 {
        let is_usual = self.importers * 3 >= self.all_importers * 2 && self.importers > 0;
        let reasons = [
            (self.importers > 0, 6),
            (is_usual, 2),
            (self.is_neighbour, 4),
            (self.is_projects_own, 3),
        ];
        cost::IMPORT - reasons.iter().filter(|it| it.0).map(|it| it.1).sum::<u32>()
    }
}
