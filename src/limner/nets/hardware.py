"""Getting the most out of the machine that trains."""

import ctypes
import platform
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

# On short sequences the CPU's fused attention has a backward pass ten times slower than plain products.
ATTENTION = "eager"


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def compute_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively, float32 elsewhere."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=compute_dtype(device) == torch.bfloat16)


def keep_freed_memory() -> None:
    """Stop glibc from returning big tensors to the kernel, only to fault them in again next step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # mallopt(3)
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_max, 0)


def side_by_side[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], device: torch.device
) -> list[Result]:
    """On a CPU, small tensors gain more from a core for each item than from all cores on one."""
    cores = torch.get_num_threads()
    if device.type != "cpu" or not 1 < cores <= len(items):
        return list(map(work, items))
    try:
        with ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, items))
    finally:
        torch.set_num_threads(cores)
