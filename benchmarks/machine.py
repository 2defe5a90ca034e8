"""The CPU that a result was measured on. The peers gain more from some instructions than Limner, or less."""

import os
from pathlib import Path

CORES = os.process_cpu_count() or 1
_FLAGS = {"avx512": {"avx512f"}, "vnni": {"avx512_vnni", "avx_vnni"}, "bf16": {"avx512_bf16", "amx_bf16"}}


def cpu() -> dict:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    facts = {key.strip(): value.strip() for key, _, value in lines}
    flags = set(facts.get("flags", "").split())
    return {"name": facts.get("model name", os.uname().machine), "cores": CORES} | {
        name: bool(flags & any_of) for name, any_of in _FLAGS.items()
    }
