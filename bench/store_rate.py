"""Measures how fast a store takes calls with no traffic beside it, by importing an export."""

import json
import os
import secrets
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from databases import Database, Postgres, Sqlite, new_folder
from options import Options
from summary import Summary

CALLS = 100_000


def _lines() -> Iterator[dict[str, object]]:
    yield {"format": "staple", "version": 1}
    for number in range(1, CALLS + 1):
        text = secrets.token_hex(50)
        call = {"method": "tools/call", "params": {"name": "echo", "arguments": {"message": text}}}
        answer = {"result": {"content": [{"type": "text", "text": text}]}}
        sent = {"direction": "to_server", "http_method": "POST", "path": "/mcp"}
        came_back = {"direction": "to_client", "status": 200}
        for seq, head, message in [(2 * number - 1, sent, call), (2 * number, came_back, answer)]:
            yield head | {
                "seq": seq,
                "time": "2026-01-01T00:00:00Z",
                "kind": "message",
                "run": "bench",
                "offset_us": seq,
                "origin": "agent",
                "exchange": number,
                "headers": [["content-type", "application/json"]],
                "body": json.dumps({"jsonrpc": "2.0", "id": number, **message}),
            }


def _measure(staple: Path, export: Path, kind: type[Database]) -> float:
    with ExitStack() as stack:
        environment = os.environ | {"STAPLE_HOME": str(new_folder(stack))} | kind(stack).environment
        start = time.monotonic()
        output = subprocess.check_output([staple, "import", "--json", export], env=environment)
        seconds = time.monotonic() - start
    if (stored := json.loads(output)["attempts"]) != CALLS:
        raise SystemExit(f"error: {stored} of {CALLS} calls were stored.")
    return CALLS / seconds


def run(options: Options, _summary: Summary) -> None:
    with ExitStack() as stack:
        export = new_folder(stack) / "calls.jsonl"
        export.write_text("".join(f"{json.dumps(line)}\n" for line in _lines()))
        for kind in [Sqlite, Postgres]:
            rates = [_measure(options.staple, export, kind) for _ in range(options.rounds)]
            print(f"{kind.name}: {statistics.median(rates):,.0f} calls/s")
