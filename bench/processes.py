"""Starts and stops the programs under measurement, and reads their memory use."""

import re
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command: list, port: int, **options) -> Iterator[subprocess.Popen]:
    """Runs a command, from when it listens on `port` until the block ends."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            _wait_for_port(process, port)
            yield process
        finally:
            process.terminate()


def _wait_for_port(process: subprocess.Popen, port: int) -> None:
    deadline = time.monotonic() + 30
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise SystemExit(f"error: {process.args[0]} did not start listening.")


def memory_mib(process: subprocess.Popen, field: str) -> float:
    """`VmRSS` is the resident memory now, and `VmHWM` the most that it has been."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) / 1024
