//! Tests that drive the real binary, with real compilers, editors and servers.

mod acp;
mod agent;
mod chat;
mod check;
mod cli;
mod context;
mod eval;
mod evidence;
mod flags;
mod harness;
mod install;
mod interface;
mod languages;
mod layers;
mod lsp;
mod manual;
mod other_agents;
mod projects;
mod providers;
mod quick_fixes;
mod real_files;
mod runs;
mod shadow;
mod support;
mod verdicts;
