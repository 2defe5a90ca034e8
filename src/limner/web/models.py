"""The server's models, which take requests one at a time: each uses every core by itself."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Literal, TypeVar

from fastapi import Request
from PIL import Image
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from limner.description.describer import Describer
from limner.photos.reading import read_picture
from limner.poetry.poet import Poet
from limner.runtime import catalogue
from limner.runtime.store import Build

Answer = TypeVar("Answer")
State = Literal["unprepared", "unloaded", "ready"]


class Models:
    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._used: set[str] = set()

    @cached_property
    def poet(self) -> Poet:
        return Poet()

    @cached_property
    def describer(self) -> Describer:
        """It also holds the translators."""
        return Describer()

    @cached_property
    def _builds(self) -> dict[str, list[Build]]:
        return catalogue.built_in()

    def states(self) -> dict[str, State]:
        return {
            command: "ready"
            if command in self._used
            else "unloaded"
            if all(b.is_ready() for b in builds)
            else "unprepared"
            for command, builds in self._builds.items()
        }

    async def run(self, request: Request, command: str, work: Callable[[], Answer]) -> Answer:
        loop = asyncio.get_running_loop()

        def unless_abandoned() -> Answer:
            if asyncio.run_coroutine_threadsafe(request.is_disconnected(), loop).result():
                raise ClientDisconnect
            return work()

        answer = await loop.run_in_executor(self._worker, unless_abandoned)
        self._used.add(command)
        return answer


def read_upload(upload: UploadFile, side: int) -> Image.Image:
    """Its name only tells a RAW file from a TIFF, and is never opened."""
    return read_picture(upload.file.read(), side, name=upload.filename)
