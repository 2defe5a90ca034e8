"""T5 as a translator."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoModelForSeq2SeqLM, PreTrainedModel

from limner.nets.dropout import use_byte_dropout
from limner.nets.hardware import ATTENTION
from limner.nets.loss import head_loss
from limner.nets.padding import pad

PAD = 0


def load_t5(folder: Path, dtype: torch.dtype, dropout: float = 0.0) -> PreTrainedModel:
    model: PreTrainedModel = AutoModelForSeq2SeqLM.from_pretrained(
        folder, dtype=dtype, dropout_rate=0.0, attn_implementation=ATTENTION
    )
    use_byte_dropout(model, dropout)
    return model


def translation_loss(model: PreTrainedModel, sources: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Mean cross-entropy of labels [batch, target length] given sources [batch, source length]."""
    t5: Any = model
    order = (sources != PAD).sum(1).argsort()
    sources, labels = sources[order], labels[order]
    mask = sources != PAD
    # Batches are even in target length only, so the encoder takes the short sources without the padding.
    encoded = []
    for rows in sources.chunk(3):
        rows = rows[:, : int((rows != PAD).any(0).nonzero().max()) + 1]
        hidden = t5.encoder(rows, rows != PAD).last_hidden_state
        encoded.append(torch.nn.functional.pad(hidden, (0, 0, 0, sources.shape[1] - rows.shape[1])))
    hidden = t5.decoder(
        input_ids=t5.prepare_decoder_input_ids_from_labels(labels),
        encoder_hidden_states=torch.cat(encoded),
        encoder_attention_mask=mask,
        use_cache=False,
    ).last_hidden_state
    if t5.config.scale_decoder_outputs:
        hidden = hidden * t5.model_dim**-0.5
    return head_loss(hidden, t5.lm_head.weight, labels)


@torch.no_grad()
def translate_greedily(
    model: PreTrainedModel, tokenizer: Tokenizer, sources: Sequence[list[int]], batches: list[list[int]]
) -> list[str]:
    texts = [""] * len(sources)
    for batch in batches:
        tokens = pad([sources[index] for index in batch], PAD).to(model.device)
        written = model.generate(  # type: ignore[operator]
            input_ids=tokens, attention_mask=tokens != PAD, max_new_tokens=2 * tokens.shape[1], num_beams=1
        )
        for index, text in zip(batch, tokenizer.decode_batch(written.tolist()), strict=True):
            texts[index] = text
    return texts
