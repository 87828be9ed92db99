"""The official Python client as an app: prints an address for the browser, then a reply."""

import asyncio
import json
import sys

from mcp import Client
from mcp.client.oauth import BrowserAuth


async def print_address(address: str) -> None:
    print(f"Open {address}", flush=True)


async def call(name: str, url: str, tool: str, arguments: str) -> None:
    async with Client(url, auth=BrowserAuth(name, open_url=print_address)) as client:
        result = await client.call_tool(tool, json.loads(arguments))
    print(result.content[0].text)


if __name__ == "__main__":
    asyncio.run(call(*sys.argv[1:]))
