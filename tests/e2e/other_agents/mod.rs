//! Rein's verdict for other coding agents: their hooks, and the MCP server.

mod hooks;
mod mcp;
#[cfg(target_os = "linux")]
pub mod real;
mod settings;
