"""Measures what a call costs to record, after many different tokens have been seen."""

import secrets
from contextlib import ExitStack, closing
from http.client import HTTPConnection

from databases import new_folder
from figures import Figure, table
from options import Options
from processes import cpu_seconds, free_port, wait_for_rest
from relays import start_server
from staple import Staple
from summary import Summary
from workloads import CALL, HEADERS, THROUGHPUT, local_url, send, wrk_command

COUNTS = [1, 300, 10_000]
COST = Figure("µs a call", lambda microseconds: microseconds)


def _bearer() -> dict[str, str]:
    return {"Authorization": f"Bearer {secrets.token_urlsafe(32)}"}


def _measure(options: Options, count: int) -> float:
    with ExitStack() as stack:
        staple = Staple(options.staple, new_folder(stack))
        target = ["--no-probe", local_url(start_server(stack))]
        process = stack.enter_context(staple.up(target, port := free_port()))
        with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
            for _ in range(count - 1):
                connection.request("POST", "/mcp", CALL.encode(), HEADERS | _bearer())
                connection.getresponse().read()
        wait_for_rest([process])

        before = cpu_seconds(process.pid)
        load = send(wrk_command(THROUGHPUT, port, options.seconds or 2, _bearer()))
        wait_for_rest([process])
        return (cpu_seconds(process.pid) - before) / load.calls * 1e6


def run(options: Options, _summary: Summary) -> None:
    costs: dict[str, list[float]] = {f"{count:,}": [] for count in COUNTS}
    for _ in range(options.rounds):
        for count in COUNTS:
            costs[f"{count:,}"].append(_measure(options, count))
    print(f"\n{table('Tokens seen', [COST], costs)}")
