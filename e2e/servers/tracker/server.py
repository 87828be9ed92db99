"""An issue tracker on the official SDK and SQLite, with bugs that a test can fix.

It serves stdio, or Streamable HTTP as `uvicorn server:app`.
"""

import os
import sqlite3
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

HERE = Path(__file__).parent
READ_ONLY = ToolAnnotations(read_only_hint=True)

mcp = MCPServer("tracker")
with (HERE / "starts.log").open("a") as starts:
    starts.write(f"{os.getpid()}\n")


def query(sql: str, *values: object) -> list[tuple[object, ...]]:
    with sqlite3.connect(HERE / "tracker.db") as database:
        database.execute("CREATE TABLE IF NOT EXISTS issues (id INTEGER PRIMARY KEY, title TEXT)")
        return database.execute(sql, values).fetchall()


@mcp.tool()
def create(title: str) -> str:
    (HERE / "last-created.json").write_text(f'"{title}"')
    return str(query("INSERT INTO issues (title) VALUES (?) RETURNING id", title)[0][0])


@mcp.tool(annotations=READ_ONLY)
def find(text: str) -> str:
    return str(query("SELECT id FROM issues WHERE titel LIKE ?", text))


@mcp.tool(annotations=READ_ONLY)
def progress(done: int) -> str:
    return f"{done / 0:.0%}"


@mcp.prompt()
def triage(owner: str) -> str:
    return {"owner": owner}["onwer"]


@mcp.resource("issue://{number}")
def issue(number: str) -> str:
    return number.uper()


app = mcp.streamable_http_app(stateless_http=True)

if __name__ == "__main__":
    mcp.run()
