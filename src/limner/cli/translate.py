import itertools
import logging
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict

from limner.cli.output import Output, printable
from limner.data.parallel import read_aligned
from limner.data.sources import Source, plain_sources, read_sources
from limner.data.text import decode_lines
from limner.errors import InputError, UsageError
from limner.runtime.streaming import as_they_come
from limner.runtime.trained import nbest_line
from limner.translation.translator import Translation, Translator

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    if arguments.ensemble and not arguments.model:
        raise UsageError("--ensemble adds runs to the one that --model names")
    model = [arguments.model, *arguments.ensemble] if arguments.ensemble else arguments.model
    options = {name: getattr(arguments, name) for name in ("beam", "glossary", "nbest", "trust_code")}
    translator = Translator(arguments.to, model, **options)
    if arguments.score:
        return _score(translator, arguments)
    if arguments.image is not None:
        translator.translate("", arguments.image)  # a bad picture is one error, not one for each line
    output = Output(arguments.json)
    numbers = itertools.count()
    for batch in as_they_come(_sources(arguments), at_most=2048):
        usable = [source for source in batch if not source.error]
        images = [source.image or arguments.image for source in usable]
        results = iter(translator.translate_each([each.text for each in usable], images, keep=arguments.keep))
        for source in batch:
            number, result = next(numbers), None if source.error else next(results)
            if isinstance(result, Translation):
                if result.untranslated:
                    words = printable(", ".join(result.untranslated))
                    log.warning("limner: %s: left untranslated: %s", source.place, words)
                record = {key: each for key, each in asdict(result).items() if key != "nbest" or each}
                text = result.text if arguments.text else result.text.replace("\n", " ")
                rivals = (nbest_line(number, each.text, each.features, each.score) for each in result.nbest)
                output.result(record, "\n".join(rivals) or text)
            else:
                output.error({"source": source.text}, source.error or f"{source.place}: {result}")
                if not output.as_json:
                    output.result({}, "")  # the lines after it keep their places
    return output.status


def _score(translator: Translator, arguments: Namespace) -> int:
    sources, (translations,) = list(_sources(arguments)), read_aligned([arguments.score])
    for source in sources:
        if source.error:
            raise InputError(source.error)
    if len(sources) != len(translations):
        raise InputError(f"{arguments.score} has {len(translations)} lines, for {len(sources)} to translate")
    images = [source.image or arguments.image for source in sources]
    scores = translator.score([source.text for source in sources], translations, images)
    for source, text, score in zip(sources, translations, scores, strict=True):
        Output(arguments.json).result({"text": text, "source": source.text, "score": score}, f"{score:.4f}")
    return 0


def _sources(arguments: Namespace) -> Iterable[Source]:
    if arguments.text is not None:
        return [Source("TEXT", arguments.text)]
    if arguments.input:
        return read_sources(arguments.input)
    if sys.stdin is None:
        raise UsageError("standard input is closed; give a TEXT or --input")
    # Not sys.stdin itself: Python cannot exit while another thread waits on that.
    stream = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    return plain_sources(decode_lines(stream, "standard input"), "standard input")
