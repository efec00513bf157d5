"""Runs many jobs, on local processes or on a Dask cluster, and hands back each result as it arrives."""

import logging
import os
import signal
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeVar

from lj3dkit import InputError, Lj3dkitError
from lj3dkit.parameters import whole_number
from lj3dkit.pipeline import available_cores
from lj3dkit.tuning import tune_process

Task = TypeVar("Task")
Answer = TypeVar("Answer")

MOST_WORKERS = 4096
CONNECT_SECONDS = 10
_LEAST_BACKLOG = 256  # an adaptive cluster grows only as far as there are jobs waiting
DIED = "its process died, also when it ran alone; it may have run out of memory"


class Executor(ABC):
    def run(self, function: Callable[[Task], Answer], jobs: Iterable[Task]) -> Iterator[tuple[Task, Answer | None]]:
        """Yield each job with `function(job)`, in order of finishing. An exception in `function` is raised here.

        `jobs` is read only as fast as it is worked off. A job may be started twice; None means that both `DIED`.
        """
        running: dict[Any, Task] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        died: list[Task] = []
        # Alone, a job has all the memory, and cannot be blamed for another's crash.
        for waiting, alone in ((iter(jobs), False), (iter(died), True)):
            while True:
                for job in islice(waiting, max(0, (1 if alone else self._capacity()) - len(running))):
                    running[future := self._submit(function, job)] = job
                    future.add_done_callback(finished.put)
                if not running:
                    break
                job, answer = running.pop(future := finished.get()), self._collect(future)
                if answer is None and not alone:
                    died.append(job)
                else:
                    yield job, answer

    @abstractmethod
    def _capacity(self) -> int:
        """How many jobs may be under way."""

    @abstractmethod
    def _submit(self, function: Callable[[Task], Answer], job: Task) -> Any: ...

    @abstractmethod
    def _collect(self, future: Any) -> Any: ...

    @abstractmethod
    def close(self) -> None:
        """Abandon the jobs that are under way."""


def open_executor(
    workers: int | None = None, scheduler: str | None = None, scratch: str | None = None
) -> closing[Executor]:
    """`workers` local processes (by default one a core), or the workers of the Dask scheduler at an address.

    Local processes keep their temporary files in `scratch`, since they cannot clear up when they are stopped.
    """
    if scheduler is not None and workers is not None:
        raise InputError("--workers counts local processes, and a cluster has its own; leave it out with --scheduler")
    count = whole_number("workers", workers, 1, MOST_WORKERS) or available_cores()
    return closing(_Local(count, scratch) if scheduler is None else _Cluster(scheduler))


class _Local(Executor):
    """Each worker is a pool of its own, because a death fails every job of a pool. They talk through pipes."""

    def __init__(self, workers: int, scratch: str | None) -> None:
        self._workers, self._start = workers, partial(_follow_parent, os.getpid(), scratch)
        self._idle: list[Any] = []
        self._busy: dict[Any, Any] = {}

    def _capacity(self) -> int:
        return self._workers

    def _submit(self, function: Callable[[Task], Answer], job: Task) -> Any:
        from loky import BrokenProcessPool, ProcessPoolExecutor

        one_thread = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        pool = self._idle.pop() if self._idle else ProcessPoolExecutor(1, initializer=self._start, env=one_thread)
        try:
            future = pool.submit(function, job)
        except BrokenProcessPool:  # it died while idle
            return self._submit(function, job)
        self._busy[future] = pool
        return future

    def _collect(self, future: Any) -> Any:
        from loky import BrokenProcessPool

        pool = self._busy.pop(future)
        if isinstance(future.exception(), BrokenProcessPool):
            pool.shutdown()
            return None
        self._idle.append(pool)
        return future.result()

    def close(self) -> None:
        for pool in (*self._busy.values(), *self._idle):
            pool.shutdown(kill_workers=True)


def _follow_parent(parent: int, scratch: str | None) -> None:
    """In a worker: leave Ctrl-C to the parent, and end with it, however it ends."""
    import psutil

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.05)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        os._exit(1)

    tune_process()
    tempfile.tempdir = scratch
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=watch, daemon=True).start()


class _Cluster(Executor):
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask; install it with: pip install 'lj3dkit[cluster]'") from None
        if not isinstance(address, str) or not address.strip():  # Dask would start a cluster, which opens ports
            raise InputError(f"the scheduler must be an address such as tcp://HOST:8786, not {address!r}")
        self._address = address
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"cannot reach a Dask scheduler at {address} ({error}); check that `dask scheduler` is running there, "
                "or leave out --scheduler to use this machine"
            ) from None
        self._room, self._counted = 0, float("-inf")

    def _capacity(self) -> int:
        if time.monotonic() > self._counted + 10:  # workers come and go
            with self._connection():
                threads = sum(self._client.nthreads().values())
            if not threads:
                logging.getLogger(__name__).warning("The scheduler at %s has no workers yet; waiting.", self._address)
            self._room = max(_LEAST_BACKLOG, 2 * threads)
            self._counted = time.monotonic()
        return self._room

    def _submit(self, function: Callable[[Task], Answer], job: Task) -> Any:
        with self._connection():  # as an argument, Dask would search the job for tasks and rebuild it
            return self._client.submit(partial(function, job), pure=False)

    def _collect(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            if future.status == "error":
                return future.result()
            with self._connection():
                return future.result()
        except KilledWorker:
            return None
        finally:
            future.release()

    @contextmanager
    def _connection(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise Lj3dkitError(
                f"lost the Dask scheduler at {self._address}; start it again, then repeat this command to resume"
            ) from error

    def close(self) -> None:
        # A client that is trying to reconnect logs a traceback when it is told to stop.
        logger = logging.getLogger("distributed.client")
        was_disabled, logger.disabled = logger.disabled, True
        try:
            self._client.close()
        finally:
            logger.disabled = was_disabled
