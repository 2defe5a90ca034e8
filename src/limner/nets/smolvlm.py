"""SmolVLM taken apart: a picture encoder for one tile, and a plain language model."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM


class TileEncoder(torch.nn.Module):
    """Pixels [batch, 3, side, side] to the language model's input [batch, image tokens, width]."""

    def __init__(self, smolvlm: Any) -> None:
        super().__init__()
        self.vision = smolvlm.model.vision_model
        self.connector = smolvlm.model.connector

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        # A full tile has no padding, so its patches take the positions in order, with no mask.
        embeddings = self.vision.embeddings
        patches = embeddings.patch_embedding(pixels).flatten(2).transpose(1, 2)
        hidden = self.vision.encoder(patches + embeddings.position_embedding.weight).last_hidden_state
        tokens: torch.Tensor = self.connector(self.vision.post_layernorm(hidden))
        return tokens


def language_model(smolvlm: Any) -> Any:
    with torch.device("meta"):
        causal = AutoModelForCausalLM.from_config(smolvlm.config.text_config)
    causal.model, causal.lm_head = smolvlm.model.text_model, smolvlm.lm_head
    return causal
