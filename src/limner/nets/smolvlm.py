"""SmolVLM taken apart: a picture encoder for one tile, and a plain language model."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast

import torch
from transformers import AutoConfig, AutoModelForCausalLM, Idefics3ForConditionalGeneration

from limner.errors import ModelError
from limner.nets.hardware import ATTENTION
from limner.nets.loss import head_loss
from limner.nets.padding import IGNORED, pad


def load_smolvlm(folder: Path, dtype: torch.dtype, vision_attention: str = "sdpa") -> Any:
    if (kind := AutoConfig.from_pretrained(folder).model_type) != "idefics3":
        raise ModelError(f"it is a {kind} model, and describing takes a SmolVLM (idefics3) one")
    attention = {"vision_config": vision_attention, "text_config": ATTENTION}
    return Idefics3ForConditionalGeneration.from_pretrained(
        folder, dtype=dtype, attn_implementation=attention
    )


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


def captions_loss(
    model: Any, before: list[int], tiles: torch.Tensor, after: list[int], captions: list[list[list[int]]]
) -> torch.Tensor:
    """Mean cross-entropy of each picture's captions, given tiles [batch, image tokens, width].

    A picture costs more tokens than all its captions, so they share one row: each caption starts
    at the prompt's last token and sees the prompt and itself.
    """
    embed, device = model.get_input_embeddings(), tiles.device
    shared = len(before) + tiles.shape[1] + len(after) - 1

    def rows(each: Callable[[int, list[int]], Iterable[int]], padding: int) -> torch.Tensor:
        packed = [[x for number, one in enumerate(row, 1) for x in each(number, one)] for row in captions]
        return pad(packed, padding).to(device)

    def words(tokens: list[int]) -> torch.Tensor:
        return cast(torch.Tensor, embed(torch.tensor(tokens, device=device)).expand(len(tiles), -1, -1))

    written = embed(rows(lambda _, caption: [after[-1], *caption[:-1]], 0))
    inputs = torch.cat([words(before), tiles.to(written.dtype), words(after[:-1]), written], 1)
    prompt = torch.arange(shared, device=device).expand(len(tiles), -1)
    positions = torch.cat([prompt, shared + rows(lambda _, caption: range(len(caption)), 0)], 1)
    owner = torch.cat([0 * prompt, rows(lambda number, caption: [number] * len(caption), -1)], 1)
    seen = ((owner[:, :, None] == owner[:, None]) | (owner[:, None] == 0)).tril()[:, None]
    mask = torch.zeros_like(seen, dtype=inputs.dtype).masked_fill(~seen, torch.finfo(inputs.dtype).min)
    hidden = model.model(inputs_embeds=inputs, position_ids=positions, attention_mask=mask, use_cache=False)
    labels = rows(lambda _, caption: caption, IGNORED)
    return head_loss(hidden.last_hidden_state[:, shared:], model.lm_head.weight, labels)
