//! Imports that would supply an unknown name, ranked by the project's own, and written in its style.

mod go;
pub mod java;
mod javascript;
mod javascript_layout;
mod javascript_packages;
pub mod layout;
mod notebook;
pub mod python;
mod python_layout;
mod python_modules;
mod rust;
mod rust_layout;
mod support;

use anyhow::Result;

pub use self::rust::suggested_path;
use super::candidate::Candidate;
use super::place::Place;
use super::probe::Probe;
use crate::project::has_extension;
use crate::project::python::NOTEBOOKS;

pub fn candidates(place: &Place, probe: &mut Probe) -> Result<Vec<Candidate>> {
    match place.unknown_name() {
        _ if place.is_in("rust") => Ok(rust::candidates(place)),
        _ if place.is_in("go") => Ok(go::candidates(place)),
        _ if place.is_in("java") => Ok(java::candidates(place)),
        Some(name) if place.is_in_script() && !name.is_member => {
            Ok(javascript::candidates(place, name.text))
        }
        Some(name) if place.is_in("python") && !name.is_member => {
            python::candidates(place, &name, probe)
        }
        Some(name) if has_extension(place.path, NOTEBOOKS) && !name.is_member => {
            notebook::candidates(place, &name, probe)
        }
        _ => Ok(Vec::new()),
    }
}
