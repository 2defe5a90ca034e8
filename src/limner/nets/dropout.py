"""Dropout for the CPU, where torch spends a quarter of a small model's step drawing its masks."""

import torch


class ByteDropout(torch.nn.Dropout):
    """One 64-bit draw decides eight values, so the rate is rounded to 256ths."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not self.training or not (dropped := round(256 * self.p)):
            return input
        if input.device.type != "cpu":
            return torch.dropout(input, dropped / 256, True)
        draws = torch.empty(-(-input.numel() // 8), dtype=torch.int64, device=input.device).random_(
            -(2**63), None
        )
        kept = draws.view(torch.uint8)[: input.numel()].view(input.shape) >= dropped
        return input * kept.to(input.dtype).mul_(256 / (256 - dropped))


def use_byte_dropout(model: torch.nn.Module, rate: float) -> None:
    for name, module in list(model.named_modules()):
        if isinstance(module, torch.nn.Dropout):
            model.set_submodule(name, ByteDropout(rate).train(model.training))
