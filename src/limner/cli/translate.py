import logging
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict, replace

from limner.cli.output import Output
from limner.cli.streaming import as_they_come
from limner.data.sources import Source, plain_sources, read_sources
from limner.data.text import decode_lines
from limner.errors import InputError
from limner.translation.translator import BEAM, Translator, check_length

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    translator = Translator(
        arguments.to, arguments.model, beam=BEAM if arguments.beam is None else arguments.beam
    )
    output = Output(arguments.json)
    told_of_images = False
    for batch in as_they_come(map(_checked, _sources(arguments)), at_most=512):
        if not told_of_images and any(source.image for source in batch):
            log.warning("limner: this translator reads only the text; the image column is not used")
            told_of_images = True
        texts = [source.text for source in batch if not source.error]
        translations = iter(translator.translate(texts, arguments.image, keep=arguments.keep))
        for source in batch:
            if source.error:
                output.error({"source": source.text}, source.error)
                if not output.as_json:
                    output.result({}, "")  # the lines after it keep their places
            else:
                translation = next(translations)
                text = translation.text if arguments.text is not None else translation.text.replace("\n", " ")
                output.result(asdict(translation), text)
    return output.status


def _sources(arguments: Namespace) -> Iterable[Source]:
    if arguments.text is not None:
        return [Source("TEXT", arguments.text)]
    if arguments.input:
        return read_sources(arguments.input)
    # Not sys.stdin itself: Python cannot exit while another thread waits on that.
    stream = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    return plain_sources(decode_lines(stream, "standard input"), "standard input")


def _checked(source: Source) -> Source:
    try:
        check_length(source.text)
    except InputError as error:
        return replace(source, error=f"{source.place}: {error}")
    return source
