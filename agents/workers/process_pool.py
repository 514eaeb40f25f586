"""The pool of worker processes, for the agents and for batch runs.

Each process has its own pipe, so one that dies or hangs fails only its own task. `ProcessPoolExecutor` would fail all
tasks and has no task timeout. A process exits when its pipe closes, so none outlives a killed parent.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from ...config.errors import MiaError


class WorkerLostError(MiaError):
    """The worker process died or timed out before it finished the task."""


class ProcessPool:
    """Runs tasks in up to `size` processes (default: one per CPU), which start on demand."""

    def __init__(self, size: int | None, timeout_seconds: float) -> None:
        self.size = size or os.process_cpu_count() or 1
        self._timeout_seconds = timeout_seconds
        self._pipe_threads = ThreadPoolExecutor(self.size, "process-pool")
        self._workers: set[_WorkerProcess] = set()
        self._idle_workers: list[_WorkerProcess] = []
        self._is_closed = False
        self._lock = threading.Lock()

    def submit[**P, T](self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Schedule `function(*args, **kwargs)`, which must be picklable.

        The future raises WorkerLostError if the process dies or exceeds `timeout_seconds`, and MiaError if `function`
        raises.
        """
        return self._pipe_threads.submit(self._run_task, partial(function, *args, **kwargs))

    def close(self) -> None:
        """Kill the processes. Queued tasks are cancelled, and running tasks fail."""
        self._pipe_threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._is_closed = True
            while self._workers:
                self._workers.pop().kill()
        self._pipe_threads.shutdown()

    def _run_task[T](self, task: Callable[[], T]) -> T:
        worker = self._acquire_worker()
        try:
            result: T | MiaError = worker.run_task(task, self._timeout_seconds)
        except WorkerLostError:
            with self._lock:
                self._workers.discard(worker)
                worker.kill()
            raise
        self._idle_workers.append(worker)
        if isinstance(result, MiaError):
            raise result
        return result

    def _acquire_worker(self) -> _WorkerProcess:
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the process pool is closed")
            worker = self._idle_workers.pop() if self._idle_workers else _WorkerProcess()
            self._workers.add(worker)
            return worker


class _WorkerProcess:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the threads' locks and the open store
        self._pipe, child_pipe = context.Pipe()
        self._process = context.Process(target=_serve_tasks, args=(child_pipe,), daemon=True)
        with child_pipe:
            self._process.start()

    def run_task(self, task: Callable[[], object], timeout_seconds: float) -> Any:
        watchdog = threading.Timer(timeout_seconds, self._process.kill)  # a hung process blocks `send` and `recv`
        watchdog.start()
        try:
            self._pipe.send(task)
            return self._pipe.recv()
        except (EOFError, OSError) as error:
            raise WorkerLostError(f"its worker died, or took longer than the limit of {timeout_seconds:g} s") from error
        finally:
            watchdog.cancel()

    def kill(self) -> None:
        self._process.kill()
        self._process.join()


def _serve_tasks(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; the parent handles it
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_call_task(pipe.recv()))


def _call_task(task: Callable[[], object]) -> object:
    """Return the result of `task`, or its exception as a MiaError."""
    try:
        return task()
    except MiaError as error:
        return error
    except Exception as error:  # some libraries' exceptions cannot be pickled
        return MiaError(repr(error))
