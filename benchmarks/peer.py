"""The peer: SmolVLM-500M-Instruct in transformers, on one tile, in the precision that suits the CPU.

As a script: python benchmarks/peer.py FOLDER poem|whole-poem|describe PHOTO
"""

import os
import sys
from pathlib import Path

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import torch
from machine import CORES
from PIL import Image
from questions import QUESTIONS
from transformers import AutoModelForImageTextToText, AutoProcessor

from limner.nets.hardware import compute_dtype


class Peer:
    def __init__(self, folder: str) -> None:
        # Limner's runtime ignores OMP_NUM_THREADS, so that must not hold the peer back.
        torch.set_num_threads(CORES)
        # Left alone, the processor would first enlarge each photo to 2048 pixels.
        self._processor = AutoProcessor.from_pretrained(
            folder, do_image_splitting=False, size={"longest_edge": 512}
        )
        self.dtype = compute_dtype(torch.device("cpu"))
        self._model = AutoModelForImageTextToText.from_pretrained(folder, dtype=self.dtype)

    def ask(self, task: str, photo: str | Path) -> str:
        question = QUESTIONS[task]
        content = [{"type": "image"}, {"type": "text", "text": question.text}]
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self._processor(text=prompt, images=[Image.open(photo).convert("RGB")], return_tensors="pt")
        tokens = self._model.generate(
            **inputs, max_new_tokens=question.tokens, repetition_penalty=question.repetition_penalty
        )
        written = tokens[0, inputs.input_ids.shape[1] :]
        return self._processor.decode(written, skip_special_tokens=True).strip()


if __name__ == "__main__":
    print(Peer(sys.argv[1]).ask(*sys.argv[2:]))
