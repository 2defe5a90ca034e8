"""The Kneser-Ney language model of a prepared corpus' target side."""

from pydantic import Field

from limner.phrase.kneser_ney import arpa_lines
from limner.runtime.files import write_lines
from limner.training.stage import Stage, Workspace
from limner.training.stages.parallel_text import Prepared

ARPA = "language-model.arpa"


class NgramModel(Stage):
    corpus: str = "words"
    order: int = Field(default=5, ge=2, le=9)

    def needs(self) -> list[str]:
        return [self.corpus]

    def run(self, workspace: Workspace) -> None:
        _, targets = Prepared.load(workspace.earlier[self.corpus]).tokens()
        write_lines(workspace.folder / ARPA, arpa_lines(targets, self.order))
