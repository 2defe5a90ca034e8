"""The decoder's tables, from earlier stages' text files or from ones made with Moses."""

from pathlib import Path

from pydantic import PositiveInt

from limner.phrase.decoder import TABLES, compile_tables
from limner.training.stage import Stage, Workspace
from limner.training.stages.ngram_model import ARPA
from limner.training.stages.phrase_pairs import PHRASE_TABLE, REORDERING_TABLE


class DecoderTables(Stage):
    phrases: str = "phrases"
    ngrams: str = "ngrams"
    # Files under --data, each in place of the stage's own.
    phrase_table: str | None = None
    reordering_table: str | None = None
    arpa: str | None = None
    entries: PositiveInt = 50  # kept for a source phrase

    def inputs(self, data: Path) -> list[str | Path]:
        return [data / name for name in (self.phrase_table, self.reordering_table, self.arpa) if name]

    def needs(self) -> list[str]:
        return [self.phrases] * (not (self.phrase_table and self.reordering_table)) + [self.ngrams] * (
            not self.arpa
        )

    def run(self, workspace: Workspace) -> None:
        def file(given: str | None, stage: str, name: str) -> Path:
            return workspace.data / given if given else workspace.earlier[stage] / name

        compile_tables(
            file(self.phrase_table, self.phrases, PHRASE_TABLE),
            file(self.reordering_table, self.phrases, REORDERING_TABLE),
            file(self.arpa, self.ngrams, ARPA),
            self.entries,
            workspace.folder / TABLES,
        )
