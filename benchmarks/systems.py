"""Limner's objects and server, and the peers. Each starts when it is first needed, and stays loaded."""

import subprocess
from contextlib import ExitStack
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import httpx
import llama_peer
from commands import LIMNER

import limner
from limner.runtime.bases import SMOLVLM, fetch

if TYPE_CHECKING:
    from peer import Peer
    from t5_peer import T5Peer


class Systems(ExitStack):
    def __init__(self, scratch: Path) -> None:
        super().__init__()
        self._scratch = scratch
        self.poet, self.describer = limner.Poet(), limner.Describer()
        self.translator, self.matcher = limner.Translator("de"), cache(limner.Matcher)
        self.versions: dict = {name: version(name) for name in ("ctranslate2", "torch", "transformers")}

    @cached_property
    def server(self) -> httpx.Client:
        command = [*LIMNER, "serve", "--port", "0"]
        process = self.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        self.callback(process.terminate)
        address = process.stderr.readline().split()[-1]
        return self.enter_context(httpx.Client(base_url=address, timeout=600, trust_env=False))

    @cached_property
    def smolvlm(self) -> Peer:
        from peer import Peer

        peer = Peer(str(fetch(SMOLVLM)))
        self.versions["transformers' precision"] = str(peer.dtype)
        return peer

    @cached_property
    def llama(self) -> llama_peer.LlamaServer:
        server = self.enter_context(llama_peer.serving(self._scratch / "llama.log"))
        self.versions["llama.cpp"] = server.build
        return server

    @cached_property
    def t5_folder(self) -> Path:
        from t5_peer import convert

        return convert(self._scratch / "t5")

    @cached_property
    def t5(self) -> T5Peer:
        from t5_peer import T5Peer

        return T5Peer(self.t5_folder, "de")
