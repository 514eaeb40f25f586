import multiprocessing
import os
import signal
import time
from contextlib import closing

import pytest

from mia.agents.workers.process_pool import ProcessPool, WorkerLostError
from mia.config.errors import MiaError


@pytest.fixture
def pool():
    with closing(ProcessPool(1, timeout_seconds=60)) as pool:
        yield pool
    assert not multiprocessing.active_children()


def test_task_error_is_raised_and_process_is_reused(pool):
    pid = pool.submit(os.getpid).result()
    with pytest.raises(MiaError, match="ValueError"):
        pool.submit(int, "z", base=10).result()
    assert pool.submit(os.getpid).result() == pid != os.getpid()


def test_crash_fails_only_its_own_task(pool):
    crashing, queued = pool.submit(os._exit, 1), pool.submit(abs, -3)
    assert isinstance(crashing.exception(), WorkerLostError)
    assert queued.result() == 3


def test_process_killed_while_idle_is_replaced(pool):
    os.kill(pool.submit(os.getpid).result(), signal.SIGKILL)
    assert isinstance(pool.submit(abs, -3).exception(), WorkerLostError)
    assert pool.submit(abs, -3).result() == 3


def test_task_times_out():
    with closing(ProcessPool(1, timeout_seconds=0.2)) as pool, pytest.raises(WorkerLostError, match=r"0\.2 s"):
        pool.submit(time.sleep, 600).result()


def test_close_ends_running_and_queued_tasks(pool):
    futures = [pool.submit(time.sleep, 600) for _ in range(3)]
    pool.close()
    assert all(future.cancelled() or future.exception(timeout=0) for future in futures)
