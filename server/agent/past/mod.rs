//! Continues a stored run, or plays it again.

mod replay;
mod resume;

pub use super::recording::history::usage_of;
pub use super::recording::playback::Difference;
pub use replay::{Replayed, replay};
pub use resume::resume;
