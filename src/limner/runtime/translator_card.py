"""What the exporter finds out about a translator, for the code that runs it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from limner.errors import UsageError

PIECES = "source.spm"  # Marian's tokenizer; the others have tokenizer.json
_CARD = "translator.json"


@dataclass(frozen=True)
class Card:
    source: str
    targets: dict[str, tuple[list[str], list[str]]]  # the tokens that open the source, and the translation
    aliases: dict[str, str] = field(default_factory=dict)  # es for spa_Latn
    slot: str = "ZX{}"  # a model that never met a slot is likeliest to copy what looks like a code
    experience: dict[str, Any] | None = None  # only a model that learned to follow hints has any
    short_vocabulary: list[str] = field(default_factory=list)

    def language(self, to: str | None) -> str:
        if to is None and len(self.targets) == 1:
            return next(iter(self.targets))
        names = self.aliases | {name.lower(): name for name in self.targets}
        if to not in names:
            problem = f"cannot translate into {to!r}" if to else "name the language to translate into"
            raise UsageError(f"{problem}; this model's languages are {', '.join(sorted(self.targets))}")
        return names[to]

    def write(self, folder: Path) -> None:
        (folder / _CARD).write_text(json.dumps(asdict(self)), encoding="utf-8")


def read_card(folder: Path) -> Card:
    return Card(**json.loads((folder / _CARD).read_text(encoding="utf-8")))
