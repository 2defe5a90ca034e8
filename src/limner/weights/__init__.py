"""The built-in models: one folder for each recipe, with what it made and a card."""

from pathlib import Path

FOLDER = Path(__file__).parent
