"""The processes that train one run together, as `torchrun` or `accelerate launch` starts them."""

import json
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Team:
    """Alone, by default. Only the leader validates and writes files, in a folder that all can read."""

    rank: int = 0
    size: int = 1

    @staticmethod
    @contextmanager
    def assemble() -> Iterator[Team]:
        if int(os.environ.get("WORLD_SIZE", "1")) == 1:
            yield Team()
            return
        import torch

        if on_gpus := torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        # The others wait while the leader prepares a corpus or extracts features.
        torch.distributed.init_process_group(
            "cpu:gloo,cuda:nccl" if on_gpus else "gloo", timeout=timedelta(days=7)
        )
        team = Team(torch.distributed.get_rank(), torch.distributed.get_world_size())
        if not team.leads:
            logging.getLogger("limner").setLevel(logging.WARNING)
        yield team
        team.from_leader(lambda: None)
        torch.distributed.destroy_process_group()

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def from_leader[Result](self, work: Callable[[], Result]) -> Result:
        """The leader does the work while the others wait, and all get its result, which must fit in JSON."""
        if self.size == 1:
            return work()
        import torch

        message = json.dumps(work()).encode() if self.leads else b""
        size = torch.tensor(len(message))
        torch.distributed.broadcast(size, 0)
        content = torch.tensor(list(message.ljust(int(size))), dtype=torch.uint8)
        torch.distributed.broadcast(content, 0)
        result: Any = json.loads(bytes(content.tolist()))
        return result  # type: ignore[no-any-return]

    def divide(self, batch: list[int], lengths: Sequence[int]) -> tuple[list[int], float]:
        """This process' examples, and their share of the batch's tokens."""
        own = batch[self.rank :: self.size]
        share = sum(lengths[index] for index in own) / sum(lengths[index] for index in batch)
        return own or batch[:1], share

    def combine(self, loss: Tensor, parameters: Sequence[Tensor], share: float) -> float:
        """Give every process the whole batch's gradients, and return its loss."""
        if self.size == 1:
            return loss.item()
        import torch

        # A parameter that no process used stays without a gradient, as it would in one process.
        used = loss.new_tensor([each.grad is not None for each in parameters])
        gradients = [torch.zeros_like(each) if each.grad is None else each.grad for each in parameters]
        parts = [loss.detach(), used, *gradients]
        flat = torch.cat([part.flatten() for part in parts]).mul_(share)
        torch.distributed.all_reduce(flat)
        loss, used, *gradients = flat.split([part.numel() for part in parts])
        for parameter, gradient, count in zip(parameters, gradients, used.tolist(), strict=True):
            parameter.grad = gradient.view_as(parameter) if count else None
        return loss.item()
