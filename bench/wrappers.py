"""The programs that stand in for a stdio server's command, and the driver that calls them."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import peers
from staple import Staple
from trial import Contender, Recording, Started
from workloads import CALL, INITIALIZE, INITIALIZED, THROUGHPUT, Load, load_of


def _member(message: str, name: str) -> str:
    return json.dumps(json.loads(message)[name], separators=(",", ":"))


SERVER = [str(peers.INSTALLED / "server"), _member(THROUGHPUT.reply, "result")]
DRIVER = [peers.INSTALLED / "driver", _member(CALL, "params"), str(THROUGHPUT.connections)]
# They are recorded, but are not calls.
HANDSHAKE_MESSAGES = 2


def _open(stack: ExitStack, command: list, environment: dict[str, str] | None = None) -> Popen:
    """Starts it and shakes hands. It ends as a client would end it, by closing its stdin."""
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": DEVNULL, "bufsize": 0}
    process = stack.enter_context(Popen(command, env=environment, **pipes))
    process.stdin.write(f"{INITIALIZE}\n".encode())
    if b"serverInfo" not in process.stdout.readline():
        raise SystemExit(f"error: {command[0]} did not answer `initialize`.")
    process.stdin.write(f"{INITIALIZED}\n".encode())
    return process


def _driven(process: Popen, counted: list[Popen]) -> Started:
    def load(seconds: int, rate: float | None) -> Load:
        command = [*DRIVER, str(seconds), str(rate or 0)]
        pipes = {"stdin": process.stdout, "stdout": process.stdin, "stderr": PIPE}
        return load_of(subprocess.run(command, check=True, text=True, **pipes).stderr)

    return Started(counted, load)


class Direct(Contender):
    name = "direct"

    def start(self, stack: ExitStack, folder: Path) -> Started:
        return _driven(_open(stack, SERVER), [])


class StapleStdio(Contender):
    name = "Staple"

    def __init__(self, binary: Path) -> None:
        self._binary = binary

    def start(self, stack: ExitStack, folder: Path) -> Started:
        environment = Staple(self._binary, folder).environment
        process = _open(stack, [self._binary, "stdio", "--", *SERVER], environment)
        return _driven(process, [process])

    def recording(self, folder: Path) -> Recording:
        rows = Staple(self._binary, folder).recording()
        return Recording(rows.calls - HANDSHAKE_MESSAGES, rows.dropped)


class ReticleRun(Contender):
    name = "Reticle"

    def start(self, stack: ExitStack, folder: Path) -> Started:
        daemon = peers.start_reticle_daemon(stack, folder)
        process = _open(stack, [*peers.reticle("run", folder), "--", *SERVER])
        # It outlives its stdin.
        stack.callback(process.terminate)
        return _driven(process, [daemon, process])

    def recording(self, folder: Path) -> Recording:
        return peers.reticle_recording(folder)
