"""METEOR 1.5 (Denkowski and Lavie 2014), from the jar in pycocoevalcap."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from limner.errors import ModelError, import_extra

_STEMMED = "da de en es fi fr hu it nl no pt ro ru tr".split()


class Meteor:
    """It matches words and stems, and paraphrases only if given their table, which does not come with it."""

    def __init__(self, lang: str, normalise: bool = True, paraphrases: Path | None = None) -> None:
        jar = Path(import_extra("pycocoevalcap.meteor.meteor", "metrics", "METEOR").__file__).with_name(
            "meteor-1.5.jar"
        )
        if not (java := shutil.which("java")):
            raise ModelError("METEOR needs Java on the PATH")
        self._command = [java, "-Xmx2G", "-Dfile.encoding=UTF-8", "-jar", str(jar)]
        modules = ["exact", *["stem"] * (lang in _STEMMED), *["paraphrase"] * bool(paraphrases)]
        name = lang if lang in _STEMMED else "cz" if lang == "cs" else "other"
        self._options = ["-l", name, "-m", " ".join(modules), *["-norm"] * normalise]
        self._options += ["-a", str(paraphrases.absolute())] if paraphrases else []
        self.signature = ""

    def score(self, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> float:
        """0 to 100. Each output counts by its best reference."""
        return self._run(outputs, references, "Final score")[0]

    def sentence_scores(self, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
        return self._run(outputs, references, r"Segment \d+ score")

    def _run(self, outputs: Sequence[str], references: Sequence[Sequence[str]], label: str) -> list[float]:
        most = max(map(len, references))
        padded = [own[place % len(own)] for own in references for place in range(most)]
        with TemporaryDirectory() as scratch:
            files = [Path(scratch) / name for name in ("outputs", "references")]
            for file, texts in zip(files, (outputs, padded), strict=True):
                file.write_text("".join(" ".join(text.split()) + "\n" for text in texts), "utf-8", "replace")
            options = [*self._options, "-r", str(most)]
            done = subprocess.run(
                [*self._command, *files, *options], capture_output=True, encoding="utf-8", errors="replace"
            )
        scores, signature = (
            re.findall(rf"^{each}:\s+(\S+)", done.stdout, re.MULTILINE) for each in (label, "Eval ID")
        )
        if done.returncode or not (scores and signature):
            raise ModelError(f"METEOR failed: {(done.stderr or done.stdout).strip().splitlines()[:1]}")
        self.signature = signature[0]
        return [100 * float(score) for score in scores]
