"""Runs one of the benchmarks, and prints its medians. bench/README.md has the methods."""

from argparse import ArgumentParser
from pathlib import Path

import failover
import idle
import proxy_cost
import relay_cost

BENCHMARKS = {
    "proxy": proxy_cost.run,
    "relay": relay_cost.run,
    "idle": idle.run,
    "failover": failover.run,
}


def main() -> None:
    parser = ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("benchmark", nargs="?", choices=BENCHMARKS, default="proxy")
    parser.add_argument("--staple", type=Path, required=True, help="set from STAPLE_BIN")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=5, help="of load or rest in each trial")
    options = parser.parse_args()
    BENCHMARKS[options.benchmark](options.staple.resolve(), options.rounds, options.seconds)


if __name__ == "__main__":
    main()
