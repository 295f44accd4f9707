"""An MCP server on the protocol's own SDK."""

import os

from mcp.server import MCPServer

server = MCPServer("demo")


@server.tool()
def divide(a: int, b: int) -> float:
    """Divide two numbers."""
    return a / b


@server.tool()
def variable(name: str) -> str:
    """Read an environment variable."""
    return os.environ.get(name, "unset")


@server.tool()
def letters(count: int) -> str:
    """Say a letter so many times."""
    return "a" * count
