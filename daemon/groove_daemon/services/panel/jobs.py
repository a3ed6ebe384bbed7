"""Slow work for a page. It runs in a process of its own, so the panel never loads a model."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from importlib import import_module
from typing import Any

from aiohttp import web

from groove_daemon.runtime.child import Child
from groove_daemon.runtime.pipe import Pipe
from groove_models.errors import InputError, SetupError

type News = dict[str, Any]


async def run(function: str, *args: Any) -> AsyncGenerator[News]:
    """Calls `module:function(tell, *args)`, and yields what it tells. Closing this cancels it.

    The last news has "result", which is what the function returned, or else "error".
    """
    queue: asyncio.Queue[News] = asyncio.Queue()
    child = Child(
        asyncio.get_running_loop(),
        __name__,
        (function, args),
        queue.put_nowait,
        lambda: queue.put_nowait({"error": "The work stopped before it had finished."}),
    )
    try:
        news: News = {}
        while not news.keys() & {"result", "error"}:
            yield (news := await queue.get())
    finally:
        child.kill()


async def stream(request: web.Request, news: AsyncGenerator[News]) -> web.StreamResponse:
    """Answers with a line of JSON for each piece of news. Hanging up cancels the work."""
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
    await response.prepare(request)
    async with aclosing(news):
        async for each in news:
            await response.write(json.dumps(each).encode() + b"\n")
    return response


def main(pipe: Pipe, function: str, args: tuple[Any, ...]) -> None:
    def tell(**news: Any) -> None:
        pipe.read()  # raises, and so ends the work, once the panel has gone
        pipe.send(news)

    module, _, name = function.partition(":")
    try:
        tell(result=getattr(import_module(module), name)(tell, *args))
    except (InputError, SetupError, OSError) as error:
        tell(error=str(error))
    while pipe.unsent:
        pipe.wait(None)
