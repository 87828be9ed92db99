"""One trial: a contender is started afresh, loaded, stopped, and asked what it recorded."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory

from processes import memory_mib, wait_for_rest
from workloads import Load


@dataclass(frozen=True)
class Recording:
    """The calls that a contender stored, and the events that it says it could not."""

    calls: int
    dropped: int = 0


@dataclass(frozen=True)
class Started:
    # Those whose memory counts, so not the server.
    processes: list[Popen]
    # Takes the seconds, and the calls a second if they are paced.
    send: Callable[[int, float | None], Load]


class Contender:
    name: str

    def start(self, stack: ExitStack, folder: Path) -> Started:
        """Runs it and its server until `stack` is closed, with any files in the empty `folder`."""
        raise NotImplementedError

    def recording(self, folder: Path) -> Recording | None:
        """What it left in `folder` once stopped, if it records."""
        return None


@dataclass(frozen=True)
class Trial:
    load: Load
    idle_mib: float | None = None
    peak_mib: float | None = None
    stop_seconds: float | None = None
    recording: Recording | None = None

    @property
    def calls_a_second(self) -> float:
        return self.load.calls / self.load.seconds

    @property
    def share_recorded(self) -> float | None:
        # Calls still in flight when wrk stops are recorded but not counted by wrk.
        return self.recording and min(self.recording.calls / self.load.calls, 1)

    @property
    def lost_calls(self) -> bool:
        return self.recording is not None and (
            self.recording.dropped > 0 or self.recording.calls < self.load.calls
        )


def run_trial(contender: Contender, seconds: int, rate: float | None = None) -> Trial:
    with TemporaryDirectory() as folder:
        with ExitStack() as stack:
            started = contender.start(stack, Path(folder))
            if not started.processes:
                return Trial(started.send(seconds, rate))
            wait_for_rest(started.processes)
            idle_mib = sum(memory_mib(process, "VmRSS") for process in started.processes)
            load = started.send(seconds, rate)
            peak_mib = sum(memory_mib(process, "VmHWM") for process in started.processes)
            stopping = time.monotonic()
        stop_seconds = time.monotonic() - stopping
        return Trial(load, idle_mib, peak_mib, stop_seconds, contender.recording(Path(folder)))
