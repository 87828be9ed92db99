"""The parts that compare Staple with other proxies in front of an HTTP server."""

from comparison import CALLS_A_SECOND, Comparison, compare
from figures import Figure
from options import Options
from proxies import Mitmproxy, Nginx, NoProxy, Reticle, StapleUp
from summary import Summary
from trial import Contender
from workloads import LARGE_REPLIES, LATENCY, THROUGHPUT, Workload

SUSTAINED_SECONDS = 30

P50 = Figure("p50 µs", lambda trial: trial.load.p50_us)
MEGABYTES_A_SECOND = Figure("MB/s", lambda trial: trial.load.bytes / trial.load.seconds / 1e6)


def _proxies(workload: Workload, options: Options, seconds: int) -> list[tuple[Contender, int]]:
    """nginx and Staple, whose ratio is the result, run for `seconds`, and the rest for one."""
    peers = [Reticle(workload), Mitmproxy(workload)] if options.with_peers else []
    return [
        (NoProxy(workload), 1),
        (Nginx(workload), seconds),
        (StapleUp(workload, options.staple), seconds),
        *((peer, 1) for peer in peers),
    ]


def throughput(options: Options, summary: Summary) -> None:
    proxies = _proxies(THROUGHPUT, options, SUSTAINED_SECONDS)
    compare(Comparison(THROUGHPUT.name, CALLS_A_SECOND, Nginx.name, proxies), options, summary)


def latency(options: Options, summary: Summary) -> None:
    proxies = _proxies(LATENCY, options, 1)
    compare(Comparison(LATENCY.name, P50, Nginx.name, proxies), options, summary)


def large(options: Options, summary: Summary) -> None:
    proxies = _proxies(LARGE_REPLIES, options, 2)
    comparison = Comparison(LARGE_REPLIES.name, MEGABYTES_A_SECOND, Nginx.name, proxies, paced=True)
    compare(comparison, options, summary)
