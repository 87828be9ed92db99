"""Measures the time from starting a proxy until it listens, and until it has answered a call."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import product
from subprocess import DEVNULL, Popen

import peers
from databases import new_folder
from figures import Figure, table
from filling import RecordingNode, start_server
from options import Options
from processes import free_port, memory_mib, serving, wait_for_rest
from proxies import Reticle
from staple import Staple
from summary import Summary
from workloads import CALL, HEADERS, THROUGHPUT, local_url

# Starts a proxy on the port that it is given.
Starter = Callable[[int], AbstractContextManager[Popen]]


@dataclass(frozen=True)
class Start:
    listening_ms: float
    answered_ms: float
    idle_mib: float


LISTENING = Figure("Listening, ms", lambda start: start.listening_ms, ".1f")
FIGURES = [
    LISTENING,
    Figure("First answer, ms", lambda start: start.answered_ms, ".1f"),
    Figure("Idle MiB", lambda start: start.idle_mib, ".1f"),
]


def _measure(starter: Starter) -> Start:
    port = free_port()
    began = time.monotonic()
    with starter(port) as process:
        listening = time.monotonic()
        with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            connection.request("POST", "/mcp", CALL, HEADERS)
            if connection.getresponse().read().decode() != THROUGHPUT.reply:
                raise SystemExit("error: The first call after a start failed.")
        answered = time.monotonic()
        wait_for_rest([process])
        idle_mib = memory_mib(process, "VmRSS")
    return Start((listening - began) * 1e3, (answered - began) * 1e3, idle_mib)


def run(options: Options, summary: Summary) -> None:
    with ExitStack() as stack:
        server_port = start_server(stack)
        target = [local_url(server_port)]
        full = Staple(options.staple, new_folder(stack))
        with ExitStack() as filling:
            RecordingNode(filling, full, server_port).fill([2 * options.attempts])
        [session] = full.read("sessions")
        stored = f"Staple, {session['attempts']:,} attempts"

        starters: dict[str, Starter] = {
            "Staple, new folder": lambda port: Staple(options.staple, new_folder(stack)).up(
                target, port
            ),
            stored: lambda port: full.up(target, port),
        }
        if options.with_peers:
            peers.start_reticle_daemon(stack, folder := new_folder(stack))
            starters[Reticle.name] = lambda port: serving(
                Reticle.command(server_port, port, folder), port, stderr=DEVNULL
            )
        starts = defaultdict(list)
        for _, (name, starter) in product(range(options.rounds), starters.items()):
            starts[name].append(_measure(starter))

    print(f"\n{table('Start', FIGURES, starts)}")
    baseline = LISTENING.of(starts[Reticle.name]) if options.with_peers else None
    what = f"Start with {options.attempts:,} attempts: ms"
    summary.compare(what, LISTENING.of(starts[stored]), Reticle.name, baseline)
