"""Requests that wait together are worked on together, on one thread."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol

from fastapi import HTTPException

from sempar.records import CandidateList

MAX_WAITING = 256
MAX_BATCH = 64

_LINGER_SHARE, _LINGER_SECONDS = 0.1, 0.05


class Work(Protocol):
    """What to do with a record. Records share a batch only if their work is equal."""

    def check(self, listed: CandidateList) -> None:
        """Raises `SemparError` for a record that `answer` should not be given."""

    def answer(self, lists: Sequence[CandidateList]) -> list[str]: ...


class _Job(NamedTuple):
    work: Work
    listed: CandidateList
    reply: asyncio.Future[str]


class Batcher:
    """A batch is whatever arrived during the one before, so an idle server starts on a request at once."""

    def __init__(self) -> None:
        self._waiting: list[_Job] = []
        self._thread = ThreadPoolExecutor(1, "sempar-model")
        self._draining: asyncio.Task[None] | None = None

    async def submit(self, work: Work, listed: CandidateList) -> str:
        if len(self._waiting) >= MAX_WAITING:
            raise HTTPException(429, f"{MAX_WAITING} requests are waiting already", {"Retry-After": "1"})
        job = _Job(work, listed, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        try:
            return await job.reply
        except asyncio.CancelledError:
            self._waiting = [each for each in self._waiting if each is not job]
            raise

    async def _drain(self) -> None:
        while self._waiting:
            batch, started = self._next_batch(), time.monotonic()
            running = self._thread.submit(_outcomes, batch[0].work, [job.listed for job in batch])
            for job, outcome in zip(batch, await asyncio.wrap_future(running), strict=True):
                if job.reply.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    job.reply.set_exception(outcome)
                else:
                    job.reply.set_result(outcome)
            if len(batch) > 1:
                await self._linger(len(batch), time.monotonic() - started)

    async def _linger(self, answered: int, seconds_taken: float) -> None:
        """Lets the clients just answered ask again. Otherwise they split into two crowds that take turns."""
        expected = min(len(self._waiting) + answered, MAX_BATCH)
        deadline = time.monotonic() + min(_LINGER_SHARE * seconds_taken, _LINGER_SECONDS)
        while len(self._waiting) < expected and time.monotonic() < deadline:
            await asyncio.sleep(0.001)

    def _next_batch(self) -> list[_Job]:
        """The oldest job, and those that can go with it."""
        batch: list[_Job] = []
        rest: list[_Job] = []
        for job in self._waiting:
            (batch if job.work == self._waiting[0].work and len(batch) < MAX_BATCH else rest).append(job)
        self._waiting = rest
        return batch


def _outcomes(work: Work, lists: Sequence[CandidateList]) -> list[str | Exception]:
    faults = [_fault(work, listed) for listed in lists]
    sound = [listed for listed, fault in zip(lists, faults, strict=True) if not fault]
    answers = iter(_answers(work, sound) if sound else ())
    return [fault or next(answers) for fault in faults]


def _fault(work: Work, listed: CandidateList) -> Exception | None:
    try:
        work.check(listed)
    except Exception as error:
        return error
    return None


def _answers(work: Work, lists: Sequence[CandidateList]) -> Sequence[str | Exception]:
    """A batch that fails is halved until the record at fault stands alone."""
    try:
        return work.answer(lists)
    except Exception as error:
        if len(lists) == 1:
            return [error]
    half = len(lists) // 2
    return [*_answers(work, lists[:half]), *_answers(work, lists[half:])]
