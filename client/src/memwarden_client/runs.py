"""A run, blocking or asynchronous. As a context manager it ends itself, and guards find it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

from memwarden_client import errors, gate, working
from memwarden_client.flows import Flow, awaited, blocking
from memwarden_client.working import ENDED, RunBase

logger = logging.getLogger("memwarden")

_entered: ContextVar[tuple[RunBase, ...]] = ContextVar("memwarden runs", default=())

#: After these the same run can be picked up again, so it stays open.
RESUMABLE = (
    errors.StillPending,
    errors.NeedsInfo,
    errors.Stopped,
    errors.Unreachable,
    errors.Throttled,
)


class Run(RunBase):
    log = blocking(working.log)
    log_many = blocking(working.log_many)
    remember = blocking(working.remember)
    forget = blocking(working.forget)
    recall = blocking(working.recall)
    context = blocking(working.context)
    patch = blocking(working.patch)
    step = blocking(working.step)
    follow = blocking(working.follow)
    refresh = blocking(working.refresh)
    set_status = blocking(working.set_status)
    ask = blocking(gate.ask)
    wait = blocking(gate.wait)
    answer = blocking(gate.answer)
    cancel = blocking(gate.cancel)
    execute = blocking(gate.execute)

    @property
    def aio(self) -> "AsyncRun":
        return AsyncRun(self.connection, self.session, self.record)

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _entered.set(_entered.get()[:-1])
        self.connection.run(finish(self, error))


class AsyncRun(RunBase):
    log = awaited(working.log)
    log_many = awaited(working.log_many)
    remember = awaited(working.remember)
    forget = awaited(working.forget)
    recall = awaited(working.recall)
    context = awaited(working.context)
    patch = awaited(working.patch)
    step = awaited(working.step)
    follow = awaited(working.follow)
    refresh = awaited(working.refresh)
    set_status = awaited(working.set_status)
    ask = awaited(gate.ask)
    wait = awaited(gate.wait)
    answer = awaited(gate.answer)
    cancel = awaited(gate.cancel)
    execute = awaited(gate.execute)

    @property
    def sync(self) -> Run:
        return Run(self.connection, self.session, self.record)

    async def __aenter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _entered.set(_entered.get()[:-1])
        await self.connection.arun(finish(self, error))


def current_run() -> Run:
    """The run of the innermost `with` block."""
    if not (entered := _entered.get()):
        raise errors.Misconfigured("This needs a run: call it inside `with session.run(...)`.")
    return Run(entered[-1].connection, entered[-1].session, entered[-1].record)


@contextmanager
def using(run: RunBase) -> Iterator[None]:
    """Make a run current without ending it afterwards, as in another thread."""
    token = _entered.set((*_entered.get(), run))
    try:
        yield
    finally:
        _entered.reset(token)


def finish(run: RunBase, error: BaseException | None = None) -> Flow[None]:
    """End the run as its block did. One that is interrupted, stopped or waiting stays open."""
    if run.status in ENDED or isinstance(error, RESUMABLE):
        return
    try:
        if error is None:
            yield from working.set_status(run, "completed")
        elif isinstance(error, errors.Rejected):
            yield from working.set_status(run, "rejected")
        elif isinstance(error, Exception):
            # The message may hold a secret, so only the type is kept.
            yield from working.set_status(run, "failed", type(error).__name__)
    except errors.MemwardenError as refusal:
        # The work is done, and raising now would invite doing it again.
        logger.warning("Run %s was not ended: %s", run.id, refusal)
