"""A SigLIP vector for each sense in the lexicon that a picture may have to tell from another."""

from pathlib import Path

from pydantic import Field

from limner.nets.siglip import text_embedder
from limner.runtime.bases import SIGLIP, fetch, locate
from limner.runtime.runs import SENSES
from limner.runtime.tensors import save_tensors
from limner.training.stage import Base, Stage, Workspace
from limner.training.stages.image_features import mean_picture
from limner.translation.lexicon import LEXICON, built_in_lexicon


class SenseVectors(Stage):
    base: Base = SIGLIP
    background: str  # the image-features stage whose pictures measure each phrase's bias
    background_share: float = Field(default=0.5, ge=0, le=1)
    templates: list[str] = Field(default=["{}"], min_length=1)

    products = (SENSES,)

    def inputs(self, data: Path) -> list[str | Path]:
        return [locate(self.base), LEXICON]

    def needs(self) -> list[str]:
        return [self.background]

    def run(self, workspace: Workspace) -> None:
        background = mean_picture(workspace, self.background, self.base)
        phrases = sorted({sense.phrase for sense in built_in_lexicon().rival_senses()})
        vectors = text_embedder(fetch(self.base))(phrases, self.templates)
        tensors = {"vectors": vectors, "bias": self.background_share * vectors @ background}
        save_tensors(workspace.folder / SENSES, tensors, {"base": self.base, "phrases": phrases}, int8=True)
