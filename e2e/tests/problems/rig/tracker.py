"""A stdio server whose exceptions the Python SDK masks, and one tool with an optional enum."""

from enum import StrEnum
from typing import Literal

from mcp.server.mcpserver import MCPServer

server = MCPServer("tracker")


class Status(StrEnum):
    OPEN = "open"
    DONE = "done"


@server.tool()
def share(ticket: str, people: int) -> float:
    """Divides a ticket's hours among people."""
    hours = {"first": 8}[ticket]
    return hours / people


@server.tool()
def find(status: Status | None = None, order: Literal["new", "old"] | None = None) -> str:
    """Finds tickets."""
    return f"{status} {order}"


if __name__ == "__main__":
    server.run()
