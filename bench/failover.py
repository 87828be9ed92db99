"""Measures how long a tunnel is away when the node that holds it dies, or falls silent."""

import random
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from signal import SIGKILL, SIGSTOP, Signals

import nginx
from databases import Postgres, new_folder
from figures import Figure, table
from options import Options
from processes import free_port, seconds_until
from relays import Node, Relay, Tunnel, is_answered, start_server
from summary import Summary

FAILURES = {"kill -9": SIGKILL, "SIGSTOP": SIGSTOP}
# A call that is passed to a silent node hangs, so this is also the figures' resolution.
CALL_TIMEOUT_SECONDS = 0.2


@dataclass(frozen=True)
class Outage:
    until_answered: float
    until_recorded: float


FIGURES = [
    Figure("Answering again, s", lambda outage: outage.until_answered, ".1f"),
    Figure("Worst round", lambda outage: outage.until_answered, ".1f", max),
    Figure("Recording again, s", lambda outage: outage.until_recorded, ".1f"),
]


def _answers(node: Node, tunnel: Tunnel) -> bool:
    try:
        with node.connect(CALL_TIMEOUT_SECONDS) as connection:
            return is_answered(connection, tunnel)
    except TimeoutError:
        return False


def _measure(staple: Path, failure: Signals, seconds: int) -> Outage:
    with ExitStack() as stack:
        server_port = start_server(stack)
        relay = Relay(stack, staple, Postgres(stack))
        victim, survivor = relay.start_node(free_port()), relay.start_node(free_port())
        ports = [victim.port, survivor.port]
        stack.enter_context(nginx.balancing(ports, relay.public_port, new_folder(stack)))
        tunnel = relay.open_tunnel(server_port)
        if victim.metric("staple_tunnels") != 1:
            raise SystemExit("error: The tunnel is not at the node that is to fail.")
        seconds_until("a first call was answered", lambda: _answers(survivor, tunnel))
        # So that the failure comes at any moment between two heartbeats.
        time.sleep(random.uniform(0.5, 1) * seconds)
        earlier = survivor.recorded_calls(tunnel)

        stack.callback(victim.process.kill)
        victim.process.send_signal(failure)
        answered = seconds_until("the tunnel was back", lambda: _answers(survivor, tunnel))
        recorded = seconds_until(
            "a call was recorded", lambda: survivor.recorded_calls(tunnel) > earlier
        )
        return Outage(answered, answered + recorded)


def run(options: Options, _summary: Summary) -> None:
    staple, rounds, seconds = options.staple, options.rounds, options.seconds or 5
    outages = defaultdict(list)
    for _, (name, failure) in product(range(rounds), FAILURES.items()):
        outages[name].append(_measure(staple, failure, seconds))
    print(table("The tunnel's node gets", FIGURES, outages))
