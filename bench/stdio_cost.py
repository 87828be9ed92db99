"""The parts that compare Staple with other programs in front of a stdio server."""

from bridges import StapleBridge, Supergateway
from comparison import CALLS_A_SECOND, Comparison, compare
from options import Options
from summary import Summary
from wrappers import Direct, ReticleRun, StapleStdio


def wrapped(options: Options, summary: Summary) -> None:
    wrappers = [(Direct(), 1), (StapleStdio(options.staple), 1)]
    if options.with_peers:
        wrappers.append((ReticleRun(), 1))
    comparison = Comparison("stdio", CALLS_A_SECOND, ReticleRun.name, wrappers, paced=True)
    compare(comparison, options, summary)


def served(options: Options, summary: Summary) -> None:
    bridges = [(StapleBridge(options.staple), 2)]
    if options.with_peers:
        # Node takes a second to reach its full speed.
        bridges.append((Supergateway(), 3))
    comparison = Comparison("stdio as HTTP", CALLS_A_SECOND, Supergateway.name, bridges)
    compare(comparison, options, summary)
