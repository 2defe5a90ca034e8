"""A causal language model in torch: for training, and as the reference that exports are checked against."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM, Cache, PreTrainedModel

from limner.nets.hardware import ATTENTION
from limner.nets.loss import head_loss
from limner.nets.rounding import round_layers
from limner.runtime.tensors import Floats


def load_causal(
    folder: Path, dtype: torch.dtype | Literal["auto"], bits: int | None = None
) -> PreTrainedModel:
    """With `bits`, its layers have the values that they would have in an export of that many."""
    model: PreTrainedModel = AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, attn_implementation=ATTENTION, trust_remote_code=False
    )
    if bits:
        round_layers(model.base_model, bits)
    return model


def next_token_loss(model: PreTrainedModel, tokens: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Both are [batch, length], padded on the right, where a causal model needs no mask."""
    causal: Any = model
    hidden = causal.base_model(tokens[:, :-1], use_cache=False).last_hidden_state
    return head_loss(hidden, causal.get_output_embeddings().weight, labels[:, 1:])


class TorchDecoder:
    """Implements `limner.runtime.sampling.Decoder`."""

    def __init__(self, model: PreTrainedModel) -> None:
        self._model: Any = model

    def embed(self, tokens: Sequence[int]) -> Floats:
        table = self._model.get_input_embeddings().weight.detach()
        return np.asarray(table[list(tokens)].float().cpu(), np.float32)

    def start(self, prompts: Floats, room: int) -> tuple[Floats, Cache]:
        return self._forward(inputs_embeds=torch.tensor(prompts).to(self._model.device, self._model.dtype))

    def step(self, state: Cache, tokens: NDArray[np.int64]) -> tuple[Floats, Cache]:
        return self._forward(input_ids=torch.tensor(tokens[:, None]).to(self._model.device), cache=state)

    def select(self, state: Cache, rows: Sequence[int]) -> Cache:
        state.batch_select_indices(torch.tensor(rows))
        return state

    @torch.no_grad()
    def _forward(self, **inputs: Any) -> tuple[Floats, Cache]:
        output = self._model(**inputs, use_cache=True, logits_to_keep=1)
        return output.logits[:, -1].float().cpu().numpy(), output.cache
