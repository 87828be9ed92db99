"""The programs that serve a stdio server as Streamable HTTP, each called in one MCP session."""

import shlex
from contextlib import AbstractContextManager, ExitStack, closing
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import peers
from processes import free_port, serving
from staple import Staple
from trial import Contender, Recording, Started
from workloads import (
    CALL,
    HEADERS,
    INITIALIZE,
    INITIALIZED,
    REVISION,
    THROUGHPUT,
    Load,
    send,
    wrk_command,
)
from wrappers import HANDSHAKE_MESSAGES, SERVER


def _open_mcp_session(port: int) -> dict[str, str]:
    """Gives the headers of its requests, once a call with them has had a result."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:

        def post(message: str, headers: dict[str, str], expected: bytes) -> HTTPResponse:
            connection.request("POST", "/mcp", message, HEADERS | headers)
            response = connection.getresponse()
            if expected not in (body := response.read()) or response.status >= 300:
                raise SystemExit(f"error: {message} drew {response.status}: {body}")
            return response

        session = post(INITIALIZE, {}, b"serverInfo").headers["Mcp-Session-Id"]
        headers = {"Mcp-Session-Id": session, "MCP-Protocol-Version": REVISION}
        post(INITIALIZED, headers, b"")
        post(CALL, headers, b'"result"')
        return headers


class Bridge(Contender):
    def serve(self, port: int, folder: Path) -> AbstractContextManager[Popen]:
        raise NotImplementedError

    def start(self, stack: ExitStack, folder: Path) -> Started:
        port = free_port()
        process = stack.enter_context(self.serve(port, folder))
        headers = _open_mcp_session(port)

        def load(seconds: int, rate: float | None) -> Load:
            return send(wrk_command(THROUGHPUT, port, seconds, headers, rate, numbered=True))

        return Started([process], load)


class StapleBridge(Bridge):
    name = "Staple"

    def __init__(self, binary: Path) -> None:
        self._binary = binary

    def serve(self, port: int, folder: Path) -> AbstractContextManager[Popen]:
        return Staple(self._binary, folder).up(["--no-probe", "--", *SERVER], port)

    def recording(self, folder: Path) -> Recording:
        rows = Staple(self._binary, folder).recording()
        return Recording(rows.calls - HANDSHAKE_MESSAGES, rows.dropped)


class Supergateway(Bridge):
    name = "supergateway"

    def serve(self, port: int, folder: Path) -> AbstractContextManager[Popen]:
        transport = ["--outputTransport", "streamableHttp", "--stateful", "--port", str(port)]
        server = ["--stdio", shlex.join(SERVER), "--logLevel", "none"]
        # It exits when its stdin closes.
        return serving([*peers.SUPERGATEWAY, *transport, *server], port, stdin=PIPE, stderr=DEVNULL)
