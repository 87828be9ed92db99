"""How to run the other programs that bench/run installs, and how to read what they record."""

import os
import platform
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from processes import running, seconds_until
from trial import Recording

ROOT = Path(__file__).resolve().parent.parent
INSTALLED = ROOT / ".cache/bench"

MITMDUMP = INSTALLED / "python/bin/mitmdump"
SUPERGATEWAY = [
    "node",
    # It would listen on every interface.
    "--import",
    ROOT / "e2e/harness/loopback.ts",
    INSTALLED / "node/node_modules/supergateway/dist/index.js",
]


def reticle(command: str, folder: Path) -> list:
    """Its binary, without the Python launcher, under the glibc that it was built for."""
    prefix, machine = INSTALLED / "python", platform.machine()
    glibc = prefix / f"{machine}-conda-linux-gnu/sysroot/lib64"
    loader = [next(glibc.glob("ld-linux-*")), "--library-path", f"{glibc}:{prefix / 'lib'}"]
    binary = prefix / f"lib/python3.12/site-packages/mcp_reticle/bin/linux-{machine}/reticle"
    return [*loader, binary, command, "--socket", folder / "socket"]


def start_reticle_daemon(stack: ExitStack, folder: Path) -> subprocess.Popen:
    """The process that records for Reticle, which has no store but what it prints."""
    log = stack.enter_context((folder / "log").open("wb"))
    daemon = stack.enter_context(running([*reticle("daemon", folder), "--verbose"], stdout=log))
    seconds_until("Reticle's daemon listened", (folder / "socket").exists)
    stack.callback(_wait_until_written, folder / "log")
    return daemon


def _wait_until_written(file: Path) -> None:
    size = None
    while size != (size := file.stat().st_size):
        time.sleep(0.05)


def reticle_recording(folder: Path) -> Recording:
    with (folder / "log").open("rb") as log:
        return Recording(sum(line == b'  "direction": "out",\n' for line in log))


def mitmproxy_recording(file: Path) -> Recording:
    """Each flow is its length, a colon, that many bytes and one more."""
    count = 0
    with file.open("rb") as flows:
        while head := flows.read(16):
            length = head.partition(b":")[0]
            flows.seek(len(length) + 1 + int(length) + 1 - len(head), os.SEEK_CUR)
            count += 1
    return Recording(count)
