"""The traffic that is measured, and how wrk sends it."""

import json
import random
import string
import subprocess
from dataclasses import dataclass
from pathlib import Path


def _message(**fields) -> str:
    return json.dumps({"jsonrpc": "2.0", "id": 1, **fields}, separators=(",", ":"))


def _prose(length: int) -> str:
    """Seeded words. One repeated letter would flatter a recorder that compresses."""
    dice = random.Random(0)
    words = [
        "".join(dice.choices(string.ascii_lowercase, k=dice.randint(2, 9))) for _ in range(5000)
    ]
    return " ".join(dice.choices(words, k=length // 3))[:length]


def _reply(length: int) -> str:
    return _message(result={"content": [{"type": "text", "text": _prose(length)}]})


# 200 bytes.
CALL = _message(method="tools/call", params={"name": "echo", "arguments": {"message": _prose(102)}})


@dataclass(frozen=True)
class Workload:
    name: str
    connections: int
    reply: str


THROUGHPUT = Workload("32 connections", 32, _reply(100))
LATENCY = Workload("1 connection", 1, _reply(100))
LARGE_REPLIES = Workload("1 MB replies", 4, _reply(1_000_000))
WORKLOADS = [THROUGHPUT, LATENCY, LARGE_REPLIES]


@dataclass(frozen=True)
class Load:
    """What wrk saw. `calls` counts the ones that were answered in full."""

    calls: int
    bytes: int
    seconds: float
    p50_us: int
    errors: int


def send(workload: Workload, url: str, seconds: int, host: str | None = None) -> Load:
    script = Path(__file__).with_name("post.lua")
    limits = ["-t1", f"-c{workload.connections}", f"-d{seconds}s", "--timeout", "10s"]
    headers = ["-H", f"Host: {host}"] if host else []
    command = ["wrk", *limits, *headers, "-s", script, url, "--", CALL]
    output = subprocess.check_output(command, text=True)
    load = Load(**json.loads(output.splitlines()[-1]))
    if load.errors or not load.calls:
        raise SystemExit(f"error: {url} failed {load.errors} calls and answered {load.calls}.")
    return load
