"""The proxies that are compared. To add one, write such a class and list it in proxy_cost.py."""

import json
import os
import subprocess
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import nginx
from processes import serving


@dataclass(frozen=True)
class Recording:
    """The calls that a proxy stored, and the events that it says it could not."""

    calls: int
    dropped: int


class Proxy:
    name: str

    def start(
        self, upstream_port: int, port: int, folder: Path
    ) -> AbstractContextManager[subprocess.Popen]:
        """Forwards from `port` to `upstream_port`, keeping any files in the empty `folder`."""
        raise NotImplementedError

    def recording(self, folder: Path) -> Recording | None:
        """What it left in `folder` once stopped, if it is a proxy that records."""
        return None


class Nginx(Proxy):
    name = "nginx"

    def start(self, upstream_port, port, folder):
        return nginx.forwarding(upstream_port, port, folder)


class Staple(Proxy):
    name = "Staple"

    def __init__(self, binary: Path):
        self.binary = binary

    def start(self, upstream_port, port, folder):
        target = f"http://127.0.0.1:{upstream_port}/mcp"
        flags = ["--quiet", "--json", "--port", str(port), "--ui-port", "0"]
        return serving([self.binary, "up", target, *flags], port, env=self._environment(folder))

    def recording(self, folder):
        [session] = self._read(folder, "sessions")
        drops = [
            row["dropped"] for row in self._read(folder, "log", "--problems") if row["dropped"]
        ]
        return Recording(calls=session["attempts"] - len(drops), dropped=sum(drops))

    def _read(self, folder: Path, *command: str) -> list[dict]:
        output = subprocess.check_output(
            [self.binary, *command, "--json"], env=self._environment(folder)
        )
        return [json.loads(line) for line in output.splitlines()]

    def _environment(self, folder: Path) -> dict[str, str]:
        return {**os.environ, "STAPLE_HOME": str(folder)}
