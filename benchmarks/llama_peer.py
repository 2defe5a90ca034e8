"""SmolVLM-500M-Instruct in llama.cpp, on one tile: as a command, and loaded in its server."""

import base64
import os
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from machine import CORES
from questions import QUESTIONS

_VARIABLES = {
    "LLAMA_BIN": "the folder of llama-server and llama-mtmd-cli",
    "LLAMA_MODEL": "the GGUF file of SmolVLM-500M-Instruct",
    "LLAMA_MMPROJ": "that of its projector",
}
_TILE_TOKENS = 64


def missing() -> str | None:
    """Why it cannot be measured."""
    unset = [
        f"{name} to {meaning}"
        for name, meaning in _VARIABLES.items()
        if not (os.environ.get(name) and Path(os.environ[name]).exists())
    ]
    return f"llama.cpp is not measured. Set {'; '.join(unset)}." if unset else None


def _program(name: str) -> list:
    # conda-forge's build has no AVX code of its own, so the picture goes faster through its BLAS.
    environment = ["env", "MTMD_BACKEND_DEVICE=BLAS", f"OMP_NUM_THREADS={CORES}", f"MKL_NUM_THREADS={CORES}"]
    files = ["--model", os.environ["LLAMA_MODEL"], "--mmproj", os.environ["LLAMA_MMPROJ"]]
    options = f"--threads {CORES} --ctx-size 1024 --temp 0 --flash-attn on --fit off --offline".split()
    return [*environment, Path(os.environ["LLAMA_BIN"], name), *files, *options]


def command(task: str, photo: Path) -> list:
    question = QUESTIONS[task]
    asking = ["--image", photo, "--prompt", question.text, "--predict", question.tokens]
    return [
        *_program("llama-mtmd-cli"),
        *asking,
        "--repeat-penalty",
        question.repetition_penalty,
        "--no-warmup",
    ]


class LlamaServer:
    def __init__(self, client: httpx.Client, log: Path) -> None:
        self._client = client
        # Which instructions it was compiled for decides its speed.
        compiled = re.search(r"system_info: (.*)", log.read_text(errors="replace"))
        self.build = [client.get("/props").json()["build_info"], compiled and compiled[1].strip()]

    def ask(self, task: str, photo: Path) -> str:
        question, picture = QUESTIONS[task], base64.b64encode(photo.read_bytes()).decode()
        content = [
            {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{picture}"}},
            {"type": "text", "text": question.text},
        ]
        body = {
            "messages": [{"role": "user", "content": content}],
            "max_tokens": question.tokens,
            "repeat_penalty": question.repetition_penalty,
            "cache_prompt": False,  # or a photo that it was just shown would cost nothing
        }
        answer = self._client.post("/v1/chat/completions", json=body).raise_for_status().json()
        if not _TILE_TOKENS < answer["usage"]["prompt_tokens"] < 2 * _TILE_TOKENS:
            raise SystemExit("llama.cpp must see one tile: LLAMA_MMPROJ may not have a preproc_image_size")
        return answer["choices"][0]["message"]["content"].strip()


@contextmanager
def serving(log: Path) -> Iterator[LlamaServer]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --parallel 1 --cache-ram 0 --no-webui".split()
    with (
        log.open("w") as file,
        subprocess.Popen([*_program("llama-server"), *options], stdout=file, stderr=file) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):
        try:
            while not _is_ready(client):
                if server.poll() is not None:
                    raise SystemExit(
                        f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}"
                    )
                time.sleep(0.2)
            yield LlamaServer(client, log)
        finally:
            server.terminate()


def _is_ready(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/health").is_success
    return False
