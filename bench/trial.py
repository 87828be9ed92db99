"""One trial: a fresh server, a fresh proxy and one workload."""

import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import nginx
from processes import free_port, memory_mib
from proxies import Proxy, Recording
from workloads import Load, Workload, send

SETTLING_SECONDS = 0.5


@dataclass(frozen=True)
class Trial:
    load: Load
    idle_mib: float | None = None
    peak_mib: float | None = None
    stop_seconds: float | None = None
    recording: Recording | None = None

    @property
    def lost_calls(self) -> bool:
        recording = self.recording
        return recording is not None and (
            recording.dropped > 0 or recording.calls < self.load.calls
        )


def run_trial(proxy: Proxy | None, workload: Workload, seconds: int) -> Trial:
    upstream_port = free_port()
    with (
        TemporaryDirectory() as server_folder,
        TemporaryDirectory() as proxy_folder,
        nginx.answering(workload.reply, upstream_port, Path(server_folder)),
    ):
        if proxy is None:
            return Trial(send(workload, _url(upstream_port), seconds))
        port = free_port()
        with proxy.start(upstream_port, port, Path(proxy_folder)) as process:
            time.sleep(SETTLING_SECONDS)
            idle_mib = memory_mib(process, "VmRSS")
            load = send(workload, _url(port), seconds)
            peak_mib = memory_mib(process, "VmHWM")
            stopping = time.monotonic()
        stop_seconds = time.monotonic() - stopping
        return Trial(load, idle_mib, peak_mib, stop_seconds, proxy.recording(Path(proxy_folder)))


def _url(port: int) -> str:
    return f"http://127.0.0.1:{port}/mcp"
