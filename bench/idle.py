"""Measures the memory and the processor time of a relay whose tunnels carry nothing."""

import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from databases import Database, Postgres, Sqlite
from figures import Figure, table
from options import Options
from processes import cpu_seconds, memory_mib
from relays import Relay
from summary import Summary

TUNNELS = 1000
SETTLING_SECONDS = 2


@dataclass(frozen=True)
class Rest:
    opening_seconds: float
    empty_mib: float
    full_mib: float
    relay_cores: float
    database_cores: float | None


FIGURES = [
    Figure("Seconds to open", lambda rest: rest.opening_seconds, ".1f"),
    Figure("MiB with none", lambda rest: rest.empty_mib, ".1f"),
    Figure("MiB with all", lambda rest: rest.full_mib, ".1f"),
    Figure("KiB a tunnel", lambda rest: (rest.full_mib - rest.empty_mib) * 1024 / TUNNELS),
    Figure("Relay, of a core", lambda rest: rest.relay_cores, ".1%"),
    Figure("PostgreSQL, of a core", lambda rest: rest.database_cores, ".1%"),
]


def _measure(staple: Path, dialler: Path, kind: type[Database], seconds: int) -> Rest:
    with ExitStack() as stack:
        database = kind(stack)
        relay = Relay(stack, staple, database)
        node = relay.start_node(relay.public_port)
        empty_mib = memory_mib(node.process, "VmRSS")
        start = time.monotonic()
        relay.start([dialler, relay.url, str(TUNNELS)])
        opening_seconds = time.monotonic() - start
        time.sleep(SETTLING_SECONDS)

        relay_before, database_before = cpu_seconds(node.process.pid), cpu_seconds(*database.pids)
        time.sleep(seconds)
        rest = Rest(
            opening_seconds,
            empty_mib,
            memory_mib(node.process, "VmRSS"),
            (cpu_seconds(node.process.pid) - relay_before) / seconds,
            (cpu_seconds(*database.pids) - database_before) / seconds if database.pids else None,
        )
        if (still_open := node.metric("staple_tunnels")) != TUNNELS:
            raise SystemExit(f"error: {still_open:.0f} of {TUNNELS} tunnels stayed open.")
        return rest


def run(options: Options, _summary: Summary) -> None:
    staple, rounds, seconds = options.staple, options.rounds, options.seconds or 5
    dialler = staple.parent / "examples/idle_tunnels"
    if not dialler.exists():
        raise SystemExit(f"error: {dialler} is missing. Build it with `--example idle_tunnels`.")
    rests = defaultdict(list)
    for _, kind in product(range(rounds), [Sqlite, Postgres]):
        rests[kind.name].append(_measure(staple, dialler, kind, seconds))
    print(table(f"{TUNNELS:,} idle tunnels", FIGURES, rests))
