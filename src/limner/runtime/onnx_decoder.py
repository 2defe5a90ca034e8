"""A causal language model on ONNX Runtime, with its attention cache updated in place."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnxruntime import OrtValue
from tokenizers import Tokenizer

from limner.runtime.sessions import open_session
from limner.runtime.tensors import Floats

MODEL, EMBEDDINGS = "model.onnx", "embeddings.npy"


@dataclass
class State:
    cache: Floats  # [2 x layers, rows, heads, room, head width]
    binding: Any
    length: int


class OnnxDecoder:
    """Implements `limner.runtime.sampling.Decoder`."""

    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / MODEL)
        self._embeddings = np.load(folder / EMBEDDINGS, mmap_mode="r")
        pasts = [each for each in self._session.get_inputs() if each.name.startswith("past_key_values.")]
        self._slots = [each.name.removeprefix("past_key_values.") for each in pasts]
        config = json.loads((folder / "genai_config.json").read_text(encoding="utf-8"))["model"]
        self._heads, self._head_width = (
            config["decoder"]["num_key_value_heads"],
            config["decoder"]["head_size"],
        )
        self.end = int(np.ravel(config["eos_token_id"])[0])
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def embed(self, tokens: Sequence[int]) -> Floats:
        return np.asarray(self._embeddings[list(tokens)], np.float32)

    def start(self, prompts: Floats, room: int) -> tuple[Floats, State]:
        shape = len(self._slots), len(prompts), self._heads, prompts.shape[1] + room, self._head_width
        return self._forward(self._bind(np.zeros(shape, np.float32), 0), prompts)

    def step(self, state: State, tokens: NDArray[np.int64]) -> tuple[Floats, State]:
        return self._forward(state, self.embed(tokens.tolist())[:, None])

    def select(self, state: State, rows: Sequence[int]) -> State:
        slots, _, *rest = state.cache.shape
        cache = np.zeros((slots, len(rows), *rest), np.float32)
        for new, old in enumerate(rows):
            cache[:, new, :, : state.length] = state.cache[:, old, :, : state.length]
        return self._bind(cache, state.length)

    def _bind(self, cache: Floats, length: int) -> State:
        binding = self._session.io_binding()
        for slot, memory in zip(self._slots, cache, strict=True):
            shared = OrtValue.ortvalue_from_numpy(memory)
            binding.bind_ortvalue_input(f"past_key_values.{slot}", shared)
            binding.bind_ortvalue_output(f"present.{slot}", shared)
        return State(cache, binding, length)

    def _forward(self, state: State, inputs: Floats) -> tuple[Floats, State]:
        state.length += inputs.shape[1]
        mask = np.ones((len(inputs), state.length), np.int64)
        logits = np.empty((len(inputs), 1, len(self._embeddings)), np.float32)
        state.binding.bind_cpu_input("inputs_embeds", inputs)
        state.binding.bind_cpu_input("attention_mask", mask)
        state.binding.bind_ortvalue_output("logits", OrtValue.ortvalue_from_numpy(logits))
        self._session.run_with_iobinding(state.binding)
        return logits[:, 0], state
