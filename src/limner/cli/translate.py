import logging
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict

from limner.cli.output import Output, printable
from limner.data.sources import Source, plain_sources, read_sources
from limner.data.text import decode_lines
from limner.runtime.streaming import as_they_come
from limner.translation.translator import Translation, Translator

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    translator = Translator(arguments.to, arguments.model, beam=arguments.beam, glossary=arguments.glossary)
    if arguments.image is not None:
        translator.translate("", arguments.image)  # a bad picture is one error, not one for each line
    output = Output(arguments.json)
    for batch in as_they_come(_sources(arguments), at_most=2048):
        usable = [source for source in batch if not source.error]
        images = [source.image or arguments.image for source in usable]
        results = iter(translator.translate_each([each.text for each in usable], images, keep=arguments.keep))
        for source in batch:
            result = None if source.error else next(results)
            if isinstance(result, Translation):
                if result.untranslated:
                    words = printable(", ".join(result.untranslated))
                    log.warning("limner: %s: left untranslated: %s", source.place, words)
                output.result(
                    asdict(result), result.text if arguments.text else result.text.replace("\n", " ")
                )
            else:
                output.error({"source": source.text}, source.error or f"{source.place}: {result}")
                if not output.as_json:
                    output.result({}, "")  # the lines after it keep their places
    return output.status


def _sources(arguments: Namespace) -> Iterable[Source]:
    if arguments.text is not None:
        return [Source("TEXT", arguments.text)]
    if arguments.input:
        return read_sources(arguments.input)
    # Not sys.stdin itself: Python cannot exit while another thread waits on that.
    stream = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    return plain_sources(decode_lines(stream, "standard input"), "standard input")
