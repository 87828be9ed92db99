"""Measures how much of a steady load is missing from the store after `kill -9`."""

import random
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from http.client import HTTPConnection

from databases import new_folder
from figures import Figure, table
from options import Options
from processes import free_port, wait_for_rest
from relays import start_server
from staple import Staple
from summary import Summary
from workloads import CALL, HEADERS, THROUGHPUT, local_url

CALLS_A_SECOND = 1000
KILLS_A_ROUND = 3
MOST_MISSING_MS = 250


@dataclass(frozen=True)
class Crash:
    calls_a_second: float
    missing_calls: int
    missing_ms: float


WORST = Figure("Worst, ms", lambda crash: crash.missing_ms, across_rounds=max)
FIGURES = [
    Figure("Calls/s", lambda crash: crash.calls_a_second),
    Figure("Missing calls", lambda crash: crash.missing_calls),
    Figure("Missing, ms", lambda crash: crash.missing_ms),
    WORST,
]


def _call_steadily(port: int, seconds: float) -> list[float]:
    """Gives the time of each answer."""
    answers = []
    began = time.monotonic()
    with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        while (elapsed := time.monotonic() - began) < seconds:
            time.sleep(max(0, len(answers) / CALLS_A_SECOND - elapsed))
            connection.request("POST", "/mcp", CALL.encode(), HEADERS)
            if connection.getresponse().read().decode() != THROUGHPUT.reply:
                raise SystemExit("error: A call failed.")
            answers.append(time.monotonic())
    return answers


def _measure(options: Options) -> Crash:
    with ExitStack() as stack:
        staple = Staple(options.staple, new_folder(stack))
        target = ["--no-probe", local_url(start_server(stack))]
        process = stack.enter_context(staple.up(target, port := free_port()))
        wait_for_rest([process])
        # So that the kill comes at any moment between two commits.
        seconds = (options.seconds or 3) * random.uniform(0.75, 1)
        answers = _call_steadily(port, seconds)
        process.kill()
        killed = time.monotonic()
        process.wait()
        # The calls went one after another, so the missing ones are the last.
        missing = answers[len(staple.read("log", "--tool", "echo", "--outcome", "ok")) :]
        missing_ms = (killed - missing[0]) * 1e3 if missing else 0
        return Crash(len(answers) / seconds, len(missing), missing_ms)


def run(options: Options, summary: Summary) -> None:
    crashes = [_measure(options) for _ in range(options.rounds * KILLS_A_ROUND)]
    print(f"\n{table('kill -9', FIGURES, {f'{len(crashes)} kills': crashes})}")
    if WORST.of(crashes) > MOST_MISSING_MS:
        summary.failures.append(f"More than the last {MOST_MISSING_MS} ms was missing.")
