//! The tests of `server/verdict`. They run no tool: `cargo test --bin rein verdict::`.

mod builder;
mod experiments;
mod fast_checks;
mod golden;
mod properties;
mod readers;
mod test_runs;
