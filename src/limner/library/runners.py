"""Doing the work for a stream of photos, in order: on this machine, or on a Dask cluster."""

import logging
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from limner.errors import InputError, ModelError, import_extra, one_line
from limner.library.planning import Plan
from limner.library.work import Order, Result, Work
from limner.photos.reading import read_picture, unreadable
from limner.runtime.streaming import as_they_come

log = logging.getLogger(__name__)


@dataclass
class Task:
    photo: str
    order: Order | None = None  # None if no model is needed
    plan: Plan | None = None
    result: Result | None = None


def run_here(work: Work, tasks: Iterable[Task]) -> Iterator[Task]:
    """Another thread plans and decodes the next photos while the model has these."""

    def decode(task: Task) -> tuple[Task, Image.Image | None]:
        try:
            return task, read_picture(task.photo, work.read_at) if task.order else None
        except InputError as error:
            task.result = error
            return task, None

    for batch in as_they_come(map(decode, tasks), work.batch):
        ready = [(task, picture, task.order) for task, picture in batch if picture and task.order]
        if ready:
            waiting, pictures, orders = zip(*ready, strict=True)
            for task, result in zip(waiting, work.make(pictures, orders), strict=True):
                task.result = result
        yield from (task for task, _ in batch)


def run_on_cluster(address: str, work: Work, tasks: Iterable[Task]) -> Iterator[Task]:
    """Workers are sent the files' bytes and only this process writes, so they need no shared disk."""
    distributed = import_extra("distributed", "cluster", "--cluster")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot reach a Dask scheduler at {address}: {one_line(error)}") from error
    if not client.nthreads():
        log.info("Waiting for a worker to join %s", address)
    job = uuid.uuid4().hex
    sent: deque[tuple[Task, Any]] = deque()

    def collect() -> Task:
        task, future = sent.popleft()
        try:
            task.result = future.result() if future else task.result
        except distributed.KilledWorker:
            task.result = InputError("several workers died on it")
        except Exception as error:  # a lost connection, or whatever a worker raised
            raise ModelError(f"the cluster at {address} failed: {one_line(error)}") from error
        return task

    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # in the graph, a photo outlives any worker
        for task in tasks:
            future = None
            try:
                if task.order:
                    with unreadable(task.photo):
                        data = Path(task.photo).read_bytes()
                    future = client.submit(_on_worker, job, work, task.photo, data, task.order, pure=False)
            except InputError as error:
                task.result = error
            sent.append((task, future))
            while sent and (not sent[0][1] or len(sent) > 2 * max(len(client.nthreads()), 1)):
                yield collect()
        while sent:
            yield collect()


_loaded: dict[str, Work] = {}
_turn = threading.Lock()  # a model uses all of a machine's cores by itself


def _on_worker(job: str, work: Work, name: str, data: bytes, order: Order) -> Result:
    try:
        picture = read_picture(data, work.read_at, name=name)
    except InputError as error:
        return error
    with _turn:
        if job not in _loaded:
            _loaded.clear()
        return _loaded.setdefault(job, work).make([picture], [order])[0]
