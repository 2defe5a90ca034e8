"""Reading ahead of the model without making anyone wait for a full batch."""

import queue
import threading
from collections.abc import Iterable, Iterator


def as_they_come[Item](items: Iterable[Item], at_most: int) -> Iterator[list[Item]]:
    """Batches of whatever has arrived: large from a file, and one at a time from someone typing."""
    waiting: queue.Queue[list[Item] | Exception] = queue.Queue(at_most)

    def read() -> None:
        try:
            for item in items:
                waiting.put([item])
            waiting.put([])
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    batch: list[Item] = []
    while True:
        arrived = waiting.get()
        if isinstance(arrived, list):
            batch += arrived
        over = isinstance(arrived, Exception) or not arrived
        if batch and (over or len(batch) == at_most or waiting.empty()):
            yield batch
            batch = []
        if isinstance(arrived, Exception):
            raise arrived
        if over:
            return
