"""The MCP server, with the tools for the kernel's calls."""
