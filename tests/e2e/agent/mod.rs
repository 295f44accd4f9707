//! The loop: its limits, its window and its workflows.

mod limits;
mod sub_agent;
mod window;
