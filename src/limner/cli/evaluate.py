from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from limner.cli.output import Output
from limner.data.tables import is_json_lines
from limner.errors import UsageError
from limner.runtime import runs
from limner.runtime.beam import check_width

_FOR_POEMS = "reference judge controls".split()
_FOR_TRANSLATIONS = "lang task metrics beam ensemble pictured paraphrases trust_code".split()


def run(arguments: Namespace) -> int:
    for path in arguments.systems:
        if not path.exists():
            raise UsageError(f"no such run or file: {path}")
        if path.is_dir():
            runs.products(path)
    if not arguments.data.is_dir():
        raise UsageError(f"no such data folder: {arguments.data}")
    evaluation, report = _poems(arguments) if _are_poems(arguments.systems) else _translations(arguments)
    if arguments.json:
        for record in evaluation.records:
            Output(as_json=True).result(record, "")
    else:
        print(report(evaluation.records))
    if arguments.save:
        evaluation.save(arguments.save)
    if arguments.plots:
        from limner.evaluation.run_plots import plot_run  # matplotlib is slow to import

        for path in filter(runs.is_run, arguments.systems):
            folder = arguments.plots / path.absolute().name
            plot_run(path, arguments.data, arguments.split, folder, arguments.trust_code)
    return 0


def _are_poems(systems: Sequence[Path]) -> bool:
    kinds = {runs.SPACE in runs.products(path) if path.is_dir() else is_json_lines(path) for path in systems}
    if len(kinds) > 1:
        raise UsageError("poems and translations cannot be scored together")
    return kinds.pop()


def _options(arguments: Namespace, own: list[str], others: list[str], what: str) -> dict[str, Any]:
    given = {name: value for name, value in vars(arguments).items() if value}
    for name in given.keys() & others:
        raise UsageError(f"--{name.replace('_', '-')} does not apply to {what}")
    return {name: given[name] for name in given.keys() & {"systems", "data", "split", *own}}


def _poems(arguments: Namespace) -> tuple[Any, Any]:
    options = _options(arguments, _FOR_POEMS, _FOR_TRANSLATIONS, "poems")
    from limner.evaluation.poem_report import report
    from limner.evaluation.poems import PoemEvaluation  # it needs torch

    return PoemEvaluation(**options), report


def _translations(arguments: Namespace) -> tuple[Any, Any]:
    check_width("--beam", arguments.beam)
    options = _options(arguments, _FOR_TRANSLATIONS, _FOR_POEMS, "translations")
    from limner.evaluation.translation_report import report
    from limner.evaluation.translations import Evaluation

    options["metrics"] = arguments.metrics.lower().replace(",", " ").split()
    return Evaluation(**options), report
