"""Measures each proxy under each workload, in interleaved rounds, and prints the medians."""

import sys
from argparse import ArgumentParser
from collections import defaultdict
from itertools import product
from pathlib import Path

from proxies import Nginx, Staple
from report import HEADLINES, table
from trial import run_trial
from workloads import LATENCY, THROUGHPUT, WORKLOADS


def main() -> None:
    parser = ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--staple", type=Path, required=True, help="set from STAPLE_BIN")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=5, help="of load in each trial")
    options = parser.parse_args()

    proxies = [None, Nginx(), Staple(options.staple.resolve())]
    trials = {workload: defaultdict(list) for workload in WORKLOADS}
    for number, workload, proxy in product(range(1, options.rounds + 1), WORKLOADS, proxies):
        name = proxy.name if proxy else "no proxy"
        trial = run_trial(proxy, workload, options.seconds)
        trials[workload][name].append(trial)
        figure = f"{HEADLINES[workload].heading} {HEADLINES[workload].cell([trial])}"
        print(f"Round {number}, {workload.name}, {name}: {figure}", file=sys.stderr)

    for workload in WORKLOADS:
        print(f"\n{table(workload, trials[workload])}")

    # Large replies can outrun any disk, so there the table only reports the share recorded.
    small_calls = trials[THROUGHPUT][Staple.name] + trials[LATENCY][Staple.name]
    if any(trial.lost_calls for trial in small_calls):
        raise SystemExit("\nerror: Staple did not record every call, so its figures do not count.")


if __name__ == "__main__":
    main()
