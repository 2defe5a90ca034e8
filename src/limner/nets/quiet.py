"""Loading a part of a checkpoint, without transformers' list of every weight that is left out."""

from pathlib import Path
from typing import Any

from transformers.utils import logging


def load_quietly(kind: Any, folder: Path, **options: Any) -> Any:
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return kind.from_pretrained(folder, **options)
    finally:
        logging.set_verbosity(verbosity)
        if bars:  # the same switch hides the progress of later downloads
            logging.enable_progress_bar()
