"""The HTTP proxies that are compared. To add one, write a class and list it in proxy_cost.py."""

from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL, Popen

import nginx
import peers
from databases import new_folder
from processes import free_port, serving
from staple import Staple
from trial import Contender, Recording, Started
from workloads import Load, Workload, local_url, send, wrk_command


class Proxy(Contender):
    def __init__(self, workload: Workload) -> None:
        self._workload = workload

    def forward(self, stack: ExitStack, server_port: int, port: int, folder: Path) -> list[Popen]:
        """Starts the processes that forward from `port` to `server_port`."""
        raise NotImplementedError

    def start(self, stack: ExitStack, folder: Path) -> Started:
        server_port = free_port()
        stack.enter_context(nginx.answering(self._workload.reply, server_port, new_folder(stack)))
        port = free_port()
        processes = self.forward(stack, server_port, port, folder)

        def load(seconds: int, rate: float | None) -> Load:
            dialled = port if processes else server_port
            return send(wrk_command(self._workload, dialled, seconds, rate=rate))

        return Started(processes, load)


class NoProxy(Proxy):
    name = "no proxy"

    def forward(self, stack: ExitStack, server_port: int, port: int, folder: Path) -> list[Popen]:
        return []


class Nginx(Proxy):
    name = "nginx"

    def forward(self, stack: ExitStack, server_port: int, port: int, folder: Path) -> list[Popen]:
        return [stack.enter_context(nginx.forwarding(server_port, port, folder))]


class StapleUp(Proxy):
    name = "Staple"

    def __init__(self, workload: Workload, binary: Path) -> None:
        super().__init__(workload)
        self._binary = binary

    def forward(self, stack: ExitStack, server_port: int, port: int, folder: Path) -> list[Popen]:
        node = Staple(self._binary, folder).up([local_url(server_port)], port)
        return [stack.enter_context(node)]

    def recording(self, folder: Path) -> Recording:
        return Staple(self._binary, folder).recording()


class Reticle(Proxy):
    name = "Reticle"

    @staticmethod
    def command(server_port: int, port: int, folder: Path) -> list:
        route = ["--listen", str(port), "--upstream", f"http://127.0.0.1:{server_port}"]
        return [*peers.reticle("proxy", folder), "--name", "bench", *route]

    def forward(self, stack: ExitStack, server_port: int, port: int, folder: Path) -> list[Popen]:
        daemon = peers.start_reticle_daemon(stack, folder)
        proxy = serving(self.command(server_port, port, folder), port, stderr=DEVNULL)
        return [daemon, stack.enter_context(proxy)]

    def recording(self, folder: Path) -> Recording:
        return peers.reticle_recording(folder)


class Mitmproxy(Proxy):
    name = "mitmproxy"

    def forward(self, stack: ExitStack, server_port: int, port: int, folder: Path) -> list[Popen]:
        mode = f"reverse:http://127.0.0.1:{server_port}@127.0.0.1:{port}"
        files = ["-w", folder / "flows", "--set", f"confdir={peers.INSTALLED / 'mitmproxy'}"]
        command = [peers.MITMDUMP, "--quiet", "--mode", mode, *files]
        return [stack.enter_context(serving(command, port))]

    def recording(self, folder: Path) -> Recording:
        return peers.mitmproxy_recording(folder / "flows")
