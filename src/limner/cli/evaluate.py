from argparse import Namespace

from limner.cli.output import Output
from limner.errors import UsageError
from limner.evaluation.translations import Evaluation, report
from limner.runtime import runs
from limner.runtime.beam import check_width


def run(arguments: Namespace) -> int:
    for path in arguments.systems:
        if not path.exists():
            raise UsageError(f"no such run or file: {path}")
        if path.is_dir():
            runs.products(path)
    if not arguments.data.is_dir():
        raise UsageError(f"no such data folder: {arguments.data}")
    check_width("--beam", arguments.beam)
    names = "systems data split lang task beam ensemble pictured paraphrases trust_code".split()
    metrics = [name.strip().lower() for name in arguments.metrics.split(",") if name.strip()]
    evaluation = Evaluation(metrics=metrics, **{name: getattr(arguments, name) for name in names})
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
