"""One pass over some folders: plan each photo, have its texts made, and keep them."""

import importlib.util
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from limner.errors import InputError, one_line
from limner.library.runners import Task, run_here, run_on_cluster
from limner.library.work import Order, Work
from limner.photos.walking import is_raw, located, walk

if TYPE_CHECKING:
    from limner.library.keeper import Keeper


@dataclass(frozen=True)
class Report:
    """What became of one photo."""

    photo: str
    records: list[dict[str, Any]] = field(default_factory=list)  # the texts that are new
    changes: int = 0  # texts written, or in a dry run to be written
    error: str | None = None
    remark: str | None = None


class Job:
    def __init__(
        self, work: Work, paths: Sequence[str], keeper: Keeper | None, cluster: str | None = None
    ) -> None:
        self._work, self._paths, self._keeper, self._cluster = work, paths, keeper, cluster
        self._reads_raw = importlib.util.find_spec("rawpy") is not None
        self.skipped: Counter[str] = Counter()
        self.total = sum(1 for _ in self._photos(self.skipped))

    def run(self) -> Iterator[Report]:
        with self._keeper.opened() if self._keeper else nullcontext():
            tasks = (self._plan(photo, found) for photo, found in self._photos(Counter()))
            if self._cluster and not (self._keeper and self._keeper.dry_run):
                done = run_on_cluster(self._cluster, self._work, tasks)
            else:
                done = run_here(self._work, tasks)
            yield from map(self._finish, done)

    def _photos(self, skipped: Counter[str]) -> Iterator[tuple[str, bool]]:
        """Each photo, or a folder that has none. When texts are kept, a photo named twice comes once."""
        seen: set[Path] = set()
        for path in self._paths:
            empty = True
            for photo in walk(path, lambda _: skipped.update(["not pictures"])):
                if is_raw(photo) and photo != path and not self._reads_raw:
                    skipped["RAW"] += 1
                    continue
                empty = False
                if self._keeper and len(self._paths) > 1:
                    if (place := located(photo)) in seen:
                        continue
                    seen.add(place)
                yield photo, True
            if empty:
                yield path, False

    def _plan(self, photo: str, found: bool) -> Task:
        if not found:
            return Task(photo, result=InputError("no pictures in this folder"))
        if not self._keeper:
            return Task(photo, Order(self._work.langs))
        try:
            return self._keeper.plan(photo)
        except (InputError, OSError) as error:
            return Task(photo, result=InputError(_cause(error)))

    def _finish(self, task: Task) -> Report:
        try:
            if isinstance(task.result, InputError):
                raise task.result
            made = task.result or []
            if not (self._keeper and task.plan):
                with_lang = "caption" in self._work.fields
                return Report(
                    task.photo,
                    [{"text": m.text, **({"lang": m.lang} if with_lang else {}), **m.details} for m in made],
                )
            records, changes = self._keeper.keep(task.photo, task.plan, made)
        except (InputError, OSError) as error:
            cause = _cause(error).removeprefix(f"{task.photo}: ")
            return Report(task.photo, error=f"{task.photo}: {cause}")
        remark = "its caption is not English, so it stays untranslated" if task.plan.untranslatable else None
        return Report(task.photo, records, changes, remark=remark)


def _cause(error: InputError | OSError) -> str:
    return str(error) if isinstance(error, InputError) else one_line(error)
