"""The peer: SmolVLM-500M-Instruct in transformers, bfloat16, one tile.

As a script: python benchmarks/peer.py FOLDER poem|describe PHOTO
"""

import os
import sys

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

QUESTIONS = {
    "poem": "Write a poem about this image.",
    "describe": "Provide a one-sentence caption for the provided image.",  # the words Limner uses
}


class Peer:
    def __init__(self, folder: str) -> None:
        # Left alone, the processor would first enlarge each photo to 2048 pixels.
        self._processor = AutoProcessor.from_pretrained(
            folder, do_image_splitting=False, size={"longest_edge": 512}
        )
        self._model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.bfloat16)

    def ask(self, task: str, photo: str) -> str:
        content = [{"type": "image"}, {"type": "text", "text": QUESTIONS[task]}]
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self._processor(text=prompt, images=[Image.open(photo).convert("RGB")], return_tensors="pt")
        written = self._model.generate(**inputs, max_new_tokens=60)[0, inputs.input_ids.shape[1] :]
        return self._processor.decode(written, skip_special_tokens=True).strip()


if __name__ == "__main__":
    print(Peer(sys.argv[1]).ask(*sys.argv[2:]))
