"""Reads what a photo has, and writes what it lacks, in the stores that the user chose."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from limner.errors import InputError
from limner.library.locks import lock_for
from limner.library.planning import Plan, Policy, finish, make_plan
from limner.library.results_file import ResultsFile
from limner.library.runners import Task
from limner.library.stores import Cards, Originals, Store, TextFiles, XmpSidecars
from limner.library.work import Made, Order, Work
from limner.photos.entries import DEFAULT, Entries, Entry, Slot
from limner.photos.exiftool import find_exiftool
from limner.photos.sidecars import Neighbours


class Keeper:
    def __init__(
        self,
        work: Work,
        write: Collection[str],
        output: Path | None = None,
        *,
        refresh: bool = False,
        overwrite: bool = False,
        dry_run: bool = False,
    ) -> None:
        """`write` names any of xmp, embed, txt and card."""
        if "embed" in write:
            find_exiftool()
        self.dry_run = dry_run
        self._policy = Policy(work.fields, work.langs, refresh, overwrite)
        neighbours = Neighbours()
        sidecars = XmpSidecars(neighbours)
        self._originals = Originals(sidecars)
        self._results = ResultsFile(output) if output else None
        stores: dict[str, Store] = {"xmp": sidecars, "txt": TextFiles(neighbours), "embed": self._originals}
        stores |= {"card": Cards()} if "card" in write else {}
        stores |= {"output": self._results} if self._results else {}
        self._all = list(stores.values())
        self._chosen = [store for name, store in stores.items() if name in (*write, "output")]

    def opened(self) -> AbstractContextManager[None]:
        return self._results.opened(for_writing=not self.dry_run) if self._results else nullcontext()

    def plan(self, photo: str) -> Task:
        plan = self._plan(Path(photo))
        generate, translate = (
            tuple(lang for lang in self._policy.langs if any(slot.lang == lang for slot in slots))
            for slots in (plan.generate, plan.translate)
        )
        needed = (generate or translate) and not self.dry_run
        return Task(photo, Order(generate, translate, plan.caption) if needed else None, plan)

    def keep(self, photo: str, plan: Plan, made: Sequence[Made]) -> tuple[list[dict[str, Any]], int]:
        """The texts to show, and how many were written."""
        count = sum(slot.lang != DEFAULT for slots in plan.changes.values() for slot in slots)
        if self.dry_run or not plan.changes:
            return [], count
        by_slot = {
            slot: each
            for origin, slots in (("generated", plan.generate), ("translated", plan.translate))
            for slot in slots
            for each in made
            if (each.origin, each.lang) == (origin, slot.lang)
        }
        values = {slot: Entry(each.text, each.origin, each.model) for slot, each in by_slot.items()}
        written = self._write(Path(photo), plan, values)
        records = [
            {
                "text": entry.text,
                **slot._asdict(),
                "origin": entry.origin,
                **(by_slot[slot].details if slot in by_slot else {}),
            }
            for slot, entry in written.items()
            if slot.lang != DEFAULT
            and not (slot.field == "alt" and _repeats(entry, written.get(Slot("caption", slot.lang))))
        ]
        return records, count

    def _write(self, photo: Path, plan: Plan, values: Entries) -> Entries:
        written: Entries = {}
        with lock_for(photo.resolve().parent):
            # Someone may have typed a caption while the model was busy, or another job been quicker.
            if self._plan(photo) != plan:
                raise InputError("its texts changed while Limner was working on it; run the command again")
            for store, entries in finish(plan, values).items():
                store.write(photo, entries)
                written |= entries
        return written

    def _plan(self, photo: Path) -> Plan:
        older = self._originals.older(photo)
        texts = {store: store.read(photo) for store in self._all}
        return make_plan(
            self._policy, {store: texts[store] for store in self._chosen}, [*texts.values(), older]
        )


def _repeats(alt: Entry, caption: Entry | None) -> bool:
    return caption is not None and alt.text == caption.text
