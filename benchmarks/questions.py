"""What SmolVLM is asked, whichever program runs it. Decoding is greedy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    text: str
    tokens: int = 60
    repetition_penalty: float = 1.0


_POEM = "Write a poem about this image."
QUESTIONS = {
    "poem": Question(_POEM),
    "whole-poem": Question(_POEM, 512, 1.2),  # without the penalty it loops
    "describe": Question("Provide a one-sentence caption for the provided image."),  # the words Limner uses
}
