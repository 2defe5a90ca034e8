"""Gated recurrent units (Caglayan et al. 2016, Eq. 3-6 and 11-14), with the input's share taken at once."""

import torch
from torch import Tensor, nn


def gru_step(from_input: Tensor, from_state: Tensor, state: Tensor) -> Tensor:
    """Both projections are [..., 3 * width], in torch's order: reset, update, candidate."""
    sizes = [2 * state.shape[-1], state.shape[-1]]
    (input_gates, input_new), (state_gates, state_new) = (
        from_input.split(sizes, -1),
        from_state.split(sizes, -1),
    )
    reset, update = (input_gates + state_gates).sigmoid_().chunk(2, -1)
    candidate = (input_new + reset * state_new).tanh_()
    return candidate + update * (state - candidate)


class Cell(nn.Module):
    def __init__(self, input_width: int, width: int, layer_norm: bool = False) -> None:
        super().__init__()
        projection = nn.Linear(input_width, 3 * width)
        self.read = nn.Sequential(projection, nn.LayerNorm(3 * width)) if layer_norm else projection
        self.recur = nn.Linear(width, 3 * width, bias=False)

    def forward(self, read: Tensor, state: Tensor) -> Tensor:
        """`read` is the input after `self.read`."""
        return gru_step(read, self.recur(state), state)

    def run(self, inputs: Tensor, state: Tensor | None = None) -> Tensor:
        """Every state [batch, length, width] for inputs [batch, length, input width]."""
        reads = self.read(inputs.transpose(0, 1).contiguous())
        state = reads.new_zeros(len(inputs), self.recur.in_features) if state is None else state
        return torch.stack([state := self(read, state) for read in reads], 1)


class Bidirectional(nn.Module):
    def __init__(self, input_width: int, width: int, layer_norm: bool = False) -> None:
        super().__init__()
        self.forwards, self.backwards = (Cell(input_width, width, layer_norm) for _ in range(2))

    def forward(self, inputs: Tensor, padding: Tensor) -> Tensor:
        """Annotations [batch, length, 2 * width]. Padding follows the words."""
        places = torch.arange(inputs.shape[1], device=inputs.device)
        mirror = ((~padding).sum(1, keepdim=True) - 1 - places) % len(places)
        flat = (mirror + len(places) * torch.arange(len(inputs), device=inputs.device)[:, None]).flatten()

        def reverse(rows: Tensor) -> Tensor:
            return rows.flatten(0, 1).index_select(0, flat).view_as(rows)

        return torch.cat([self.forwards.run(inputs), reverse(self.backwards.run(reverse(inputs)))], -1)
