"""An event loop on which waiting takes no time, so that no test depends on how busy the machine is."""

import asyncio
import selectors


class VirtualClockLoop(asyncio.SelectorEventLoop):
    """Its clock stands still while anything runs, on a worker thread too, then jumps to the next timer."""

    def __init__(self):
        self._now, self._on_threads = 0.0, set()
        selector = selectors.DefaultSelector()
        select = selector.select

        def select_or_jump(timeout):
            if timeout is None or (timeout and self._on_threads):
                return select(None)
            ready = select(0)
            self._now += 0 if ready else timeout
            return ready

        selector.select = select_or_jump
        super().__init__(selector)

    def time(self):
        return self._now

    def run_in_executor(self, executor, function, *arguments):
        future = super().run_in_executor(executor, function, *arguments)
        self._on_threads.add(future)
        future.add_done_callback(self._on_threads.discard)
        return future
