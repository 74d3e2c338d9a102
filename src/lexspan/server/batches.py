"""Tagging the texts of several requests in one call, which costs far less than a call for each."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from lexspan.documents import Entity

Found = list[list[Entity]]

LONG_REQUEST = 1 << 16
"""Characters from which a request is tagged on its own, so that short ones do not queue behind it."""
FULL_BATCH = 64
"""Requests from which a batch waits for no more."""


class _Waiting(NamedTuple):
    texts: list[str]
    answer: asyncio.Future[Found]


class _Queue(NamedTuple):
    requests: list[_Waiting]
    server: asyncio.Task[None]
    """The task that answers them. It is held here, since an event loop does not keep its tasks alive."""


class Batcher:
    """Takes together the requests that have arrived. None waits for one that has not been sent yet."""

    def __init__(self, tag: Callable[[list[str]], Found]) -> None:
        self._tag = tag
        self._queues: dict[asyncio.AbstractEventLoop, _Queue] = {}
        self._thread = ThreadPoolExecutor(1)

    async def tag(self, texts: list[str]) -> Found:
        if sum(map(len, texts)) >= LONG_REQUEST:
            return await asyncio.to_thread(self._tag, texts)
        loop = asyncio.get_running_loop()
        if loop not in self._queues:
            self._queues[loop] = _Queue([], loop.create_task(self._serve(loop)))
        request = _Waiting(texts, loop.create_future())
        self._queues[loop].requests.append(request)
        return await request.answer

    async def _serve(self, loop: asyncio.AbstractEventLoop) -> None:
        waiting = self._queues[loop].requests
        try:
            while waiting:
                await _let_others_join(waiting)
                batch = waiting.copy()
                waiting.clear()
                await self._answer(batch)
        finally:
            del self._queues[loop]

    async def _answer(self, batch: list[_Waiting]) -> None:
        texts = [text for request in batch for text in request.texts]
        try:
            found = iter(await asyncio.wrap_future(self._thread.submit(self._tag, texts)))
        except Exception as error:
            if len(batch) > 1:  # only the request that caused it may fail, or hear of it
                for request in batch:
                    await self._answer([request])
            elif not batch[0].answer.cancelled():
                batch[0].answer.set_exception(error)
            return
        for request in batch:
            entities = list(islice(found, len(request.texts)))
            if not request.answer.cancelled():
                request.answer.set_result(entities)


async def _let_others_join(waiting: list[_Waiting]) -> None:
    """Let the event loop write its answers and read its sockets, until that brings no more requests."""
    before = 0
    while before < len(waiting) < FULL_BATCH:
        before = len(waiting)
        await asyncio.sleep(0)  # in this turn the loop reads a request,
        await asyncio.sleep(0)  # and in this one the request reaches the queue
