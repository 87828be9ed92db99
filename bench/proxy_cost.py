"""Measures each proxy under each workload, in interleaved rounds, and prints the medians."""

import sys
from collections import defaultdict
from itertools import product
from pathlib import Path

from proxies import Nginx, Staple
from report import HEADLINES, table
from trial import run_trial
from workloads import LATENCY, THROUGHPUT, WORKLOADS


def run(staple: Path, rounds: int, seconds: int) -> None:
    proxies = [None, Nginx(), Staple(staple)]
    trials = {workload: defaultdict(list) for workload in WORKLOADS}
    for number, workload, proxy in product(range(1, rounds + 1), WORKLOADS, proxies):
        name = proxy.name if proxy else "no proxy"
        trial = run_trial(proxy, workload, seconds)
        trials[workload][name].append(trial)
        figure = f"{HEADLINES[workload].heading} {HEADLINES[workload].cell([trial])}"
        print(f"Round {number}, {workload.name}, {name}: {figure}", file=sys.stderr)

    for workload in WORKLOADS:
        print(f"\n{table(workload, trials[workload])}")

    # Large replies can outrun any disk, so there the table only reports the share recorded.
    small_calls = trials[THROUGHPUT][Staple.name] + trials[LATENCY][Staple.name]
    if any(trial.lost_calls for trial in small_calls):
        raise SystemExit("\nerror: Staple did not record every call, so its figures do not count.")
