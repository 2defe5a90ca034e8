"""Word alignments of a prepared corpus, in Moses' format."""

from pydantic import NonNegativeInt

from limner.phrase.alignment import Aligner, align
from limner.runtime.files import write_lines
from limner.training.stage import Stage, Workspace
from limner.training.stages.parallel_text import Prepared

LINKS = "aligned.grow-diag-final-and"


class WordAlignment(Stage):
    corpus: str = "words"
    aligner: Aligner = "eflomal"
    seed: NonNegativeInt = 1

    def needs(self) -> list[str]:
        return [self.corpus]

    def run(self, workspace: Workspace) -> None:
        sources, targets = Prepared.load(workspace.earlier[self.corpus]).tokens()
        write_lines(
            workspace.folder / LINKS,
            (f"{line}\n" for line in align(sources, targets, self.aligner, self.seed)),
        )
