"""Serving tools, and nothing else, on standard input and output.

The SDK's `MCPServer` also announces prompts and resources, even with none. OpenClaw then gives its
agent four empty tools for them, which push ours out of a search for tools.
"""

import asyncio
import traceback
from importlib.metadata import version

from mcp.server import MCPServer, Server
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.server.stdio import stdio_server
from mcp.types import (
    CallToolRequestParams,
    CallToolResult,
    InputRequiredResult,
    ListToolsResult,
    TextContent,
)


def answer(text: str, *, is_error: bool = False) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], is_error=is_error)


def serve_tools(tools: MCPServer, instructions: str | None) -> None:
    async def list_tools(*_: object) -> ListToolsResult:
        return ListToolsResult(tools=await tools.list_tools())

    async def call_tool(
        _: object, call: CallToolRequestParams
    ) -> CallToolResult | InputRequiredResult:
        try:
            return await tools.call_tool(call.name, call.arguments or {})
        except ToolError as error:
            if isinstance(error, UnexpectedToolError):
                traceback.print_exception(error)  # for the host's log
            return answer(str(error), is_error=True)

    server = Server(
        tools.name,
        version=version("twiceshy"),
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())
