"""Spreads work over the machine's cores, with the results in order and few of them waiting."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle
from typing import TYPE_CHECKING, TypeVar

from memory_loop.core import system

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_WORKERS = 4


def available() -> int:
    return min(system.forkable_cores(), _MOST_WORKERS)


@contextmanager
def results(work: Callable[[Job], Result], jobs: Sequence[Job], workers: int) -> Iterator[Iterator[Result]]:
    """The result of `work` on each job, in order, from forked workers if there are two or more.

    Enter this before starting any thread. A job whose worker has died is done here instead.
    """
    if workers < 2:
        yield map(work, jobs)
        return
    import multiprocessing

    context = multiprocessing.get_context("fork")
    pipes: list[Connection] = []
    children = []

    def serve(share: Sequence[Job], pipe: Connection) -> None:
        # With no reader left but the parent, a worker ends at its next result if the parent is killed.
        for parent_end in pipes:
            parent_end.close()
        with suppress(Exception, KeyboardInterrupt):
            for job in share:
                pipe.send(work(job))

    def receive(job: Job, pipe: Connection) -> Result:
        try:
            result: Result = pipe.recv()
        except (EOFError, OSError):
            return work(job)
        return result

    try:
        for number in range(workers):
            ours, theirs = context.Pipe()
            pipes.append(ours)
            child = context.Process(target=serve, args=(jobs[number::workers], theirs))
            with theirs, suppress(OSError):
                child.start()
                children.append(child)
        yield map(receive, jobs, cycle(pipes))
    finally:
        for child in children:
            child.kill()
            child.join()
        for pipe in pipes:
            pipe.close()
