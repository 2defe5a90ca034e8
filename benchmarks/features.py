"""The table of features: each one's input, its three interfaces and its peers."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cells import COMMAND, HTTP, PYTHON, Cell, command, http, llama, python, t5, transformers
from commands import LIMNER
from inputs import Input, Inputs
from quality import plain_sentence, whole_poem

from limner.runtime.runs import is_run

_TINY = [
    "corpus.pieces=500",
    "model.loop.epochs=1",
    "model.loop.batch_tokens=1024",
    "model.optimiser.warmup=1",
]


@dataclass(frozen=True)
class Feature:
    make: Callable[[Inputs, int, int], Input]
    cells: list[Cell]
    well_formed: Callable[[str], bool] | None = None


def _poem(fewer: int, **options: Any) -> list[Cell]:
    flags = [f"--{name}={value}" for name, value in options.items()]
    shared = {"fewer": fewer, "loads": "poet"}
    return [
        python(lambda systems, given: systems.poet.write(given.photo, seed=given.seed, **options), **shared),
        http("/poem", lambda given: {"seed": given.seed, **options}, **shared),
        command(lambda given: ["poem", given.photo, f"--seed={given.seed}", *flags, "--json"], **shared),
    ]


def _describe(fewer: int, *langs: str) -> list[Cell]:
    """From the input's texts, if it has any."""

    def arguments(given: Input) -> list:
        sources = (f"--from={text}" for text in given.texts)
        return ["describe", given.photo, "--lang", ",".join(langs), *sources, "--json"]

    return [
        python(
            lambda systems, given: systems.describer.describe_in(given.photo, langs, sources=given.texts),
            fewer=fewer,
        ),
        http("/describe", lambda given: {"lang": ",".join(langs), "sources": given.texts}, fewer=fewer),
        command(arguments, fewer=fewer),
    ]


def _translate(fewer: int) -> list[Cell]:
    """With the input's photo, if it has one. The peer cannot look at it."""

    def arguments(given: Input) -> list:
        image = ["--image", given.photo] if given.photo else []
        return ["translate", "--input", given.lines, "--to=de", *image, "--json"]

    return [
        python(
            lambda systems, given: systems.translator.translate(list(given.texts), given.photo), fewer=fewer
        ),
        http("/translate", lambda given: {"q": given.texts, "target": "de"}, fewer=fewer),
        command(arguments, fewer=fewer),
        t5(PYTHON, fewer=fewer),
        t5(COMMAND, fewer=fewer),
    ]


def _smolvlm(task: str) -> list[Cell]:
    return [
        transformers(task, PYTHON, fewer=2),
        transformers(task, COMMAND, fewer=4),
        llama(task, HTTP, fewer=4),
        llama(task, COMMAND, fewer=4, tenfold=False),
    ]


def _match(given: Input) -> list:
    return ["match", given.photo, "--poems", given.corpus, "--json"]


def _train(given: Input) -> list:
    places = ["--data", given.corpus, "--out", given.corpus / "run"]
    return ["train", "transformer-tiny", *places, *(f"--set={each}" for each in _TINY)]


def _evaluate(given: Input) -> list:
    return ["evaluate", given.corpus / "run", "--data", given.corpus, "--split=test", "--metrics=bleu,chrf"]


def _trained(inputs: Inputs, number: int, scale: int) -> Input:
    if not is_run((given := inputs.corpus(number, scale)).corpus / "run"):
        subprocess.run([*LIMNER, *_train(given)], check=True, capture_output=True)
    return given


_UNCUT = transformers("whole-poem", PYTHON, "transformers, uncut", fewer=4, tenfold=False)
FEATURES = {
    "poem": Feature(Inputs.photo, [*_poem(2), *_smolvlm("poem"), _UNCUT], whole_poem),
    "poem-one-candidate": Feature(Inputs.photo, _poem(2, candidates=1)[:1], whole_poem),
    "poem-quatrain": Feature(Inputs.photo, _poem(4, form="quatrain"), whole_poem),
    "describe": Feature(Inputs.photo, [*_describe(2, "en"), *_smolvlm("describe")], plain_sentence),
    "describe-de-fr": Feature(Inputs.photo, _describe(4, "de", "fr")),
    "describe-from": Feature(Inputs.described, _describe(4, "de")),
    "translate": Feature(Inputs.sentences, _translate(2)),
    "translate-picture": Feature(Inputs.described, _translate(4)),
    "match-first": Feature(Inputs.new_collection, [command(_match, fewer=4)]),  # which indexes the poems
    "match": Feature(
        Inputs.collection,
        [python(lambda systems, given: systems.matcher(given.corpus).match(given.photo)), command(_match)],
    ),
    "train": Feature(Inputs.corpus, [command(_train, fewer=4)]),
    "evaluate": Feature(_trained, [command(_evaluate, fewer=4)]),
    "help": Feature(Inputs.nothing, [command(lambda _: ["--help"], tenfold=False)]),
}
