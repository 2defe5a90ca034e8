"""Rescaling T5 so that 8 bits lose less, with no change to what it computes (Xiao et al. 2023, SmoothQuant).

CTranslate2 gives all channels of a token one scale, and a few of T5's are a hundred times the rest.
Each channel is divided by a factor where it is made, and multiplied by it where it is read.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch

Linear = torch.nn.Linear


@torch.no_grad()
def balance(t5: Any, run: Callable[[], object], strength: float = 0.5) -> None:
    """`run` passes some typical sentences through the model."""
    # The head gets weights of its own, less their mean, which the softmax does not notice.
    t5.lm_head.weight = torch.nn.Parameter(t5.lm_head.weight - t5.lm_head.weight.mean(0))
    links = list(_links(t5))
    peaks: dict[torch.nn.Module, torch.Tensor] = {}

    def record(reader: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        peak = inputs[0].abs().flatten(0, -2).amax(0)
        peaks[reader] = torch.maximum(peaks.get(reader, peak), peak)

    hooks = [readers[0].register_forward_pre_hook(record) for _, readers in links]
    run()
    for hook in hooks:
        hook.remove()
    for maker, readers in links:
        # A channel that these sentences left quiet may still speak for others.
        seen = peaks[readers[0]].clamp(min=float(peaks[readers[0]].median()) / 2 + 1e-6)
        weights = torch.cat([reader.weight for reader in readers])
        weights = (
            (weights.abs() / weights.abs().amax(1, keepdim=True).clamp(min=1e-6)).amax(0).clamp(min=0.05)
        )
        factors = seen**strength / weights ** (1 - strength)
        factors /= factors.median()
        maker.weight /= factors if maker.weight.ndim == 1 else factors[:, None]
        for reader in readers:
            reader.weight *= factors


def _links(t5: Any) -> Iterator[tuple[Any, list[Linear]]]:
    """Each module whose output channels can be scaled, with all the layers that read them."""
    crossings = [block.layer[1] for block in t5.decoder.block]
    yield (
        t5.encoder.final_layer_norm,
        [m for c in crossings for m in (c.EncDecAttention.k, c.EncDecAttention.v)],
    )
    yield t5.decoder.final_layer_norm, [t5.lm_head]
    for crossing in crossings:
        yield crossing.layer_norm, [crossing.EncDecAttention.q]
        yield crossing.EncDecAttention.v, [crossing.EncDecAttention.o]
    for block in (*t5.encoder.block, *t5.decoder.block):
        own, feed = block.layer[0].SelfAttention, block.layer[-1].DenseReluDense
        yield block.layer[0].layer_norm, [own.q, own.k, own.v]
        yield own.v, [own.o]
        # Only ReLU, or the linear half of a gate, lets a factor through.
        gated = hasattr(feed, "wi_1")
        yield block.layer[-1].layer_norm, [feed.wi_0, feed.wi_1] if gated else [feed.wi]
        if gated or t5.config.dense_act_fn == "relu":
            yield feed.wi_1 if gated else feed.wi, [feed.wo]
