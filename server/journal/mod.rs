//! The append-only record of a run: one JSON object a line, in a file that only its owner reads.
//!
//! Invariant: a journal cut off at any byte still opens, with every line that was whole.

pub mod case;
mod files;
mod mask;
mod read;
mod record;
mod requests;
mod store;
mod write;

pub use files::private_file;
pub use mask::Mask;
pub use read::{StoredRun, find, load, recent};
pub use record::{Entry, Extent, Fate, Fault, Header, News, Record, Traces, Write};
pub use requests::Requests;
pub use store::{Claim, is_live, process_id, prune, size};
pub use write::Journal;
