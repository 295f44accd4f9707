//! `runs`, `show` and `replay`: the commands that read a journal and change nothing.

mod html;
mod list;
mod replay;
mod show;
mod summary;
mod timeline;

pub use list::{ListFlags, list};
pub use replay::{ReplayFlags, replay};
pub use show::{ShowFlags, show};
