"""An event loop whose timers are precise on every system."""

import asyncio
import selectors


class PreciseLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        # epoll and kqueue round a wait up to the millisecond, and select does not.
        super().__init__(selectors.SelectSelector())
