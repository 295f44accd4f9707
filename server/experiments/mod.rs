//! The texts that show what a change does when they are run in its place: one with probes on its
//! lines, and others with a part of it taken away.
//!
//! Invariant: nothing here runs a command, and no such text is ever offered or verified.

mod language;
mod probes;
mod trace;
mod variants;

use serde::{Deserialize, Serialize};

pub use probes::{Probe, Tracer, Watched};
pub use trace::{Call, Outcome, Trace};
pub use variants::{Alteration, Variant};

use crate::flags::Request;
use crate::flags::change::Change;
use crate::run::{Diagnostic, FileChange};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Experiments {
    /// A probe's number is its index. So is a function's.
    pub probes: Vec<Probe>,
    pub functions: Vec<Watched>,
    /// The most telling first.
    pub variants: Vec<Variant>,
    #[serde(skip)]
    pub tracer: Tracer,
}

impl Experiments {
    /// `request` is that of an instruction; a fix has none. Calls are varied only if `varies_calls`.
    pub fn plan(
        files: &[FileChange],
        targets: &[Diagnostic],
        request: Option<&Request>,
        varies_calls: bool,
    ) -> Self {
        let change = Change::new(files, targets, request.is_some());
        let (probes, functions, tracer) = probes::place(&change, varies_calls);
        Self { probes, functions, variants: variants::find(&change, request), tracer }
    }
}
