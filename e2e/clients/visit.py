"""Pays the visit that visit.ts describes. The plan comes on stdin and the report goes to stdout."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client


def server_at(address):
    if isinstance(address, str):
        return sse_client(address) if address.endswith("/sse") else address
    command, *args = address["command"]
    return StdioServerParameters(command=command, args=args, env=address.get("env"))


def always(answer):
    async def callback(*_request):
        return answer

    return callback


async def visit(address, calls, answers):
    client = Client(
        server_at(address),
        client_info=types.Implementation(name="my-client", version="1.0.0"),
        sampling_callback=always(types.CreateMessageResult(**answers["sampling"])),
        elicitation_callback=always(types.ElicitResult(**answers["elicitation"])),
        list_roots_callback=always(types.ListRootsResult(**answers["roots"])),
    )
    async with client:
        listed = await client.list_tools()
        replies = []
        for call in calls:
            result = await client.call_tool(**call, progress_callback=always(None))
            replies.append("\n".join(block.text for block in result.content))
    return {"toolCount": len(listed.tools), "replies": replies}


if __name__ == "__main__":
    json.dump(asyncio.run(visit(**json.load(sys.stdin))), sys.stdout)
