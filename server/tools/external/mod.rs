//! The tools that go outside the project: the web, and MCP servers.
//!
//! Invariant: none exists unless the user's own settings ask for it.

mod http;
mod mcp;
mod mcp_connection;
mod web_fetch;
mod web_search;

use anyhow::Result;

use super::tool::{Access, Tool, Workspace};

pub use web_fetch::unlisted_host;

pub fn all(workspace: &Workspace, access: Access) -> Result<Vec<Tool>> {
    let web = &workspace.config.settings.web;
    let mut tools = Vec::from_iter(web.fetch.then(web_fetch::tool));
    tools.extend(web.search_url.as_deref().map(web_search::tool).transpose()?);
    // Only a server's own word says that a tool changes nothing, and that is not enough.
    if access == Access::ReadWrite {
        tools.extend(mcp::tools(workspace)?);
    }
    Ok(tools)
}
