"""Several workers on one socket, each replaced if it dies."""

import logging
import multiprocessing
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

RESTART_PAUSE_SECONDS = 0.5  # so that a worker that cannot start does not spin
STOP_SECONDS = 15

log = logging.getLogger(__name__)


def supervise(work: Callable[[int], None], count: int) -> None:
    """Run `work(slot)` in `count` forked processes, until a signal's handler raises."""
    workers: dict[int, BaseProcess] = {}
    try:
        while True:
            for slot in set(range(count)) - workers.keys():
                worker = multiprocessing.get_context("fork").Process(target=work, args=(slot,))
                worker.start()
                workers[slot] = worker
            wait([each.sentinel for each in workers.values()])
            time.sleep(RESTART_PAUSE_SECONDS)
            for slot in [slot for slot, each in workers.items() if not each.is_alive()]:
                log.error("a worker died and is being replaced", extra={"exit_code": workers.pop(slot).exitcode})
    finally:
        _stop(list(workers.values()))


def _stop(workers: list[BaseProcess]) -> None:
    for worker in workers:
        worker.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    for worker in workers:
        worker.join(max(0, deadline - time.monotonic()))
        worker.kill()
