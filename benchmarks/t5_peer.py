"""The translators' peer: their base, t5-small, on CTranslate2 at int8 with a beam of 4.

As a script: python benchmarks/t5_peer.py FOLDER de|fr FILE
"""

import sys
from pathlib import Path

import ctranslate2
from machine import CORES

from limner.runtime.bases import T5_SMALL, fetch
from limner.translation.markup import load_tokenizer, task_prefix

_BATCH = 24  # with one thread each, its fastest setting on a test set


def convert(folder: Path) -> Path:
    from ctranslate2.converters import TransformersConverter  # imports torch, which the script must not

    TransformersConverter(str(fetch(T5_SMALL))).convert(str(folder), quantization="int8", force=True)
    return folder


class T5Peer:
    def __init__(self, folder: Path, to: str) -> None:
        self._tokenizer, self._prefix = load_tokenizer(fetch(T5_SMALL)), task_prefix(to)
        self._model = ctranslate2.Translator(
            str(folder), compute_type="int8", inter_threads=CORES, intra_threads=1
        )

    def __call__(self, texts: list[str]) -> list[str]:
        encoded = self._tokenizer.encode_batch([self._prefix + text for text in texts])
        batch = min(_BATCH, -(-len(texts) // CORES))  # so that a few sentences fill every core too
        results = self._model.translate_batch(
            [each.tokens for each in encoded], beam_size=4, max_batch_size=batch
        )
        return ["".join(each.hypotheses[0]).replace("▁", " ").strip() for each in results]


if __name__ == "__main__":
    folder, to, file = sys.argv[1:]
    print(*T5Peer(Path(folder), to)(Path(file).read_text("utf-8").splitlines()), sep="\n")
