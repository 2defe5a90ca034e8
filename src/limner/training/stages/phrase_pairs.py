"""The phrase table and the reordering table of an aligned corpus."""

import logging

from pydantic import Field

from limner.errors import InputError
from limner.phrase.arrays import Corpus
from limner.phrase.extraction import Aligned
from limner.phrase.options import LONGEST_PHRASE
from limner.phrase.scoring import score_phrases
from limner.runtime.files import write_lines
from limner.training.stage import Stage, Workspace
from limner.training.stages.parallel_text import Prepared
from limner.training.stages.word_alignment import LINKS

log = logging.getLogger(__name__)
PHRASE_TABLE, REORDERING_TABLE = "phrase-table.gz", "reordering-table.gz"


class PhrasePairs(Stage):
    corpus: str = "words"
    alignment: str = "alignment"
    longest: int = Field(default=7, ge=1, le=LONGEST_PHRASE)
    smooth: bool = True

    def needs(self) -> list[str]:
        return [self.corpus, self.alignment]

    def run(self, workspace: Workspace) -> None:
        source, target = map(Corpus.of, Prepared.load(workspace.earlier[self.corpus]).tokens())
        links = (workspace.earlier[self.alignment] / LINKS).read_text(encoding="utf-8").splitlines()
        scored = score_phrases(Aligned.of(source, target, links), self.longest, self.smooth)
        if not len(scored.pairs):
            raise InputError("the corpus gave no phrase pairs; do its two sides translate each other?")
        write_lines(workspace.folder / PHRASE_TABLE, scored.lines(scored.translation))
        write_lines(workspace.folder / REORDERING_TABLE, scored.lines(scored.reordering))
        log.info("%s phrase pairs", f"{len(scored.pairs):,}")
