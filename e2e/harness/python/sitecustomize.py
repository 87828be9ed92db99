"""Makes a Python with this folder on its path resolve `*.localhost` to loopback."""

import socket
from typing import Any

_getaddrinfo = socket.getaddrinfo


def getaddrinfo(host: str | bytes | None, *args: Any, **kwargs: Any) -> Any:
    name = host.decode() if isinstance(host, bytes) else host or ""
    return _getaddrinfo("127.0.0.1" if name.endswith(".localhost") else host, *args, **kwargs)


socket.getaddrinfo = getaddrinfo
