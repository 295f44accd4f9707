//! The loop: its limits, its window and its workflows.

mod eyes;
mod limits;
mod rewrite;
mod roles;
mod sub_agent;
mod turns;
mod window;
mod workflows;
