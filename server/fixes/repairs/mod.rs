//! Small repairs by an error's code and place, for where a compiler suggests nothing.

mod marks;
mod others;
mod rust;

use super::candidate::Candidate;
use super::place::Place;
use crate::checks::finding::Stage;

pub fn candidates(place: &Place) -> Vec<Candidate> {
    let general = match place.finding.stage {
        Stage::Syntax => marks::punctuation(place),
        _ if place.is_in("rust") => rust::candidates(place),
        _ => Vec::new(),
    };
    [general, others::candidates(place)].concat()
}
