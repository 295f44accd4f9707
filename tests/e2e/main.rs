//! Tests that drive the real binary, with real compilers, editors and servers.

mod cli;
mod context;
mod harness;
mod lsp;
mod providers;
mod shadow;
mod support;
mod verdicts;
