"""A stdio server as a newcomer to the official Python SDK would write it."""

from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

server = MCPServer("notes")


class Note(BaseModel):
    title: str
    tags: list[str] = []


@server.tool()
def add_note(note: Note) -> Note:
    """Keeps a note."""
    return note


@server.tool()
def find_notes(word: str, limit: int | None = None) -> list[str]:
    """Gives the titles of the notes that have a word in them."""
    return [word][:limit]


@server.resource("notes://{title}")
def read_note(title: str) -> str:
    return title


@server.prompt()
def summarise(title: str) -> str:
    return f"Summarise the note {title}."


if __name__ == "__main__":
    server.run()
