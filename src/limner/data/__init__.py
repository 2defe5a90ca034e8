"""Corpus readers, and the project's own model-written corpus."""

from pathlib import Path

CORPUS = Path(__file__).with_name("corpus")
