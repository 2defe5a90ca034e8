"""What `poem` and `describe` share: one job over their paths, with its progress, results and summary."""

import logging
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from limner.cli.output import Output, printable
from limner.errors import UsageError, install_hint
from limner.library.job import Job
from limner.library.work import Work

if TYPE_CHECKING:
    from limner.library.keeper import Keeper

log = logging.getLogger(__name__)
Layout = Callable[[Mapping[str, Any], str | None], str]


def has_several(arguments: Namespace) -> bool:
    return len(arguments.paths) > 1 or Path(arguments.paths[0]).is_dir()


def run_job(arguments: Namespace, work: Work, layout: Layout, also_write: list[str]) -> int:
    """`layout` is given the photo's name if there may be several."""
    keeper = _keeper(arguments, work, [*arguments.write, *also_write])
    job, output = Job(work, arguments.paths, keeper, arguments.cluster), Output(arguments.json)
    several, counts = has_several(arguments), Counter[str]()
    # In a log, a line every half minute; on a terminal, a bar.
    pace: dict[str, Any] = {} if sys.stderr.isatty() else {"mininterval": 30, "delay": 30}
    try:
        for report in tqdm(
            job.run(), total=job.total, unit="photo", disable=not several, leave=False, **pace
        ):
            counts.update(
                {
                    "photos": 1,
                    "failed": 1 if report.error else 0,
                    "changed": 1 if report.changes else 0,
                    "texts": report.changes,
                }
            )
            with tqdm.external_write_mode() if sys.stderr.isatty() else nullcontext():
                for record in report.records:
                    name = printable(report.photo) if several else None
                    output.result({"image": report.photo, **record}, layout(record, name))
                if report.error:
                    output.error({"image": report.photo}, report.error)
                if report.remark:
                    log.warning("limner: %s: %s", printable(report.photo), report.remark)
    finally:
        if counts and (keeper or job.skipped or counts["photos"] > max(counts["failed"], 1)):
            log.info("%s", _summary(counts, job.skipped, keeper))
    return output.status


def _keeper(arguments: Namespace, work: Work, write: list[str]) -> Keeper | None:
    options = {name: getattr(arguments, name) for name in ("refresh", "overwrite", "dry_run")}
    if not (write or arguments.output):
        for name in filter(options.get, options):
            raise UsageError(f"--{name.replace('_', '-')} goes with --write or --output")
        return None
    from limner.library.keeper import Keeper  # printing a poem does not need the XMP libraries

    return Keeper(work, write, arguments.output, **options)


def _summary(counts: Counter[str], skipped: Counter[str], keeper: Keeper | None) -> str:
    parts = [f"photos: {counts['photos']}"]
    if keeper:
        verb = "to write" if keeper.dry_run else "written"
        done = counts["photos"] - counts["changed"] - counts["failed"]
        parts += [f"texts {verb}: {counts['texts']} for {counts['changed']}", f"already done: {done}"]
    parts += [f"failed: {counts['failed']}", f"other files skipped: {skipped['not pictures']}"]
    if skipped["RAW"]:
        parts.append(f"RAW files skipped: {skipped['RAW']} (to read them, {install_hint('raw')})")
    return ", ".join(parts)
