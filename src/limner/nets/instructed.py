"""An instruction-tuned causal language model, as a writer of poems."""

from collections.abc import Sequence
from typing import Any

from transformers import AutoTokenizer

from limner.errors import ModelError, UsageError, one_line
from limner.nets.causal import TorchDecoder, load_causal
from limner.nets.hardware import best_device, compute_dtype
from limner.runtime.bases import fetch


class Instructed(TorchDecoder):
    """Implements `limner.runtime.trained.Chat`."""

    def __init__(self, base: str) -> None:
        folder, device = fetch(base), best_device()
        try:
            self._chat: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model: Any = load_causal(folder, compute_dtype(device)) if self._chat.chat_template else None
        except (OSError, ValueError, KeyError) as error:
            raise ModelError(f"cannot load {base} as a language model: {one_line(error)}") from error
        if model is None:
            raise UsageError(f"{base} has no chat template, so it is not an instruction-tuned model")
        super().__init__(model.to(device).eval())
        self.tokenizer, self.end = self._chat.backend_tokenizer, self._chat.eos_token_id

    def render(self, messages: Sequence[dict[str, str]]) -> str:
        return str(
            self._chat.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        )
