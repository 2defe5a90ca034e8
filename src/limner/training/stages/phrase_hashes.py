"""The record of the training poems that the poet checks its own against."""

from pathlib import Path

from limner.data.lyrics import read_lyrics
from limner.poetry.phrases import save_phrases
from limner.runtime.runs import PHRASES
from limner.training.stage import Stage, Workspace, find


class PhraseHashes(Stage):
    poems: list[str]

    products = (PHRASES,)

    def inputs(self, data: Path) -> list[str | Path]:
        return [find(data, name) for name in self.poems]

    def run(self, workspace: Workspace) -> None:
        lyrics = read_lyrics(find(workspace.data, name) for name in self.poems)
        save_phrases(workspace.folder / PHRASES, (lyric.poem for lyric in lyrics))
