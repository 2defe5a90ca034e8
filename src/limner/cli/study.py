import logging
from argparse import Namespace

from limner.errors import UsageError
from limner.evaluation.studies.design import Design
from limner.evaluation.studies.study import Study, create
from limner.runtime.files import replacing

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    {"create": _create, "serve": _serve, "report": _report}[arguments.action](arguments)
    return 0


def _create(arguments: Namespace) -> None:
    for option, task in (("experts", "turing"), ("lang", "describe")):
        if getattr(arguments, option) is not None and arguments.task != task:
            raise UsageError(f"--{option} goes with --task {task}")
    experts = int(arguments.task == "turing") if arguments.experts is None else arguments.experts
    design = Design(
        arguments.task, arguments.raters, experts, arguments.per_rater, arguments.lang or "de", arguments.seed
    )
    seats = create(arguments.study, arguments.items, design)
    log.info("%d answers to collect. Next: limner study serve %s", seats, arguments.study)


def _serve(arguments: Namespace) -> None:
    from limner.web.server import choose_token, serve
    from limner.web.study_routes import study_app

    token = choose_token(arguments.host, arguments.token)
    serve(study_app(Study(arguments.study), token), arguments.host, arguments.port, token)


def _report(arguments: Namespace) -> None:
    from limner.evaluation.studies.report import answers_csv, report

    study = Study(arguments.study)
    if arguments.csv:
        if arguments.csv.suffix.lower() != ".csv" or arguments.csv.resolve() == arguments.study.resolve():
            raise UsageError(f"{arguments.csv} must end in .csv, and not be the study itself")
        header, *rows = answers_csv(study)
        if arguments.csv.exists() and not arguments.csv.read_bytes().startswith(header.encode()):
            raise UsageError(f"{arguments.csv} exists and is no earlier report; name a new file")
        with replacing(arguments.csv) as partial:
            partial.write_bytes("".join([header, *rows]).encode(errors="replace"))
    print(report(study))
