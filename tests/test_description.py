import numpy as np
import pytest
import tiny

from limner.description.sentence import SentenceRules
from limner.runtime.sampling import sample

TOKENIZER = tiny.byte_tokenizer(
    [" In this image we can see A dog on the beach by a sign. It says St. Ives"] * 9
)


class Speaker:
    """Says its favourite text for as long as it is allowed to, and otherwise the next one."""

    def __init__(self, *texts):
        self.texts = [TOKENIZER.encode(f"{text}</s>").ids for text in texts]

    def start(self, prompt, room):
        return self.step([], np.array([]))

    def step(self, said, tokens):
        said = said + tokens.tolist()
        logits = np.zeros((1, TOKENIZER.get_vocab_size()), np.float32)
        for liking, text in enumerate(reversed(self.texts), 5):
            if text[: len(said)] == said:
                logits[0, text[len(said)]] = liking
        return logits, said


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([" In this image we can see a dog.", " A dog."], "A dog."),
        ([" A dog in this image.", " A dog in this sign."], "A dog in this sign."),
        ([" A dog. It is on the beach."], "A dog."),
        ([" A dog on the beach"], "A dog on the beach."),
        ([" A dog by St. Ives."], "A dog by St. Ives."),
        ([' A sign says "Go. Now". It is red.'], 'A sign says "Go. Now".'),
    ],
)
def test_one_plain_sentence(texts, expected):
    rules = SentenceRules(TOKENIZER, 0)
    (written,) = sample(Speaker(*texts), None, rules)
    assert rules.text(written.tokens) == expected
