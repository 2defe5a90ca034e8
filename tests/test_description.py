import numpy as np
import pytest
import tiny

from limner.description.consensus import most_agreed
from limner.description.describer import captions
from limner.training.stages.caption_adapter import plain_caption

TOKENIZER = tiny.byte_tokenizer(
    [" In this image we can see A dog on the beach by a sign. It says Ives three dogs cock painting"] * 9,
    ["<end_of_utterance>"],
)


class Speaker:
    """Says its favourite text for as long as it is allowed to, and otherwise the next one."""

    def __init__(self, *texts):
        self.texts = [TOKENIZER.encode(f"{text}<end_of_utterance>").ids for text in texts]

    def embed(self, tokens):
        return np.zeros((len(tokens), 1))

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
        ([" A dog by Ives.", " A dog by a sign."], "A dog by a sign."),
        ([" Ives Ives on the beach.", " A dog on the beach."], "A dog on the beach."),
        ([" A dog by three dogs.", " A dog by dogs."], "A dog by dogs."),
        ([' A sign says "Go".', " A sign on the beach."], "A sign on the beach."),
        ([" A cockatoo by a Christmas sign.", " A dog."], "A cockatoo by a Christmas sign."),
        ([" A dog.", " A painting by a sign."], "A painting by a sign."),
    ],
)
def test_one_plain_sentence_about_what_can_be_seen(texts, expected):
    assert captions(Speaker(*texts), TOKENIZER, [np.zeros((1, 1))]) == [expected]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("three dogs run on grass", "Several dogs run on grass."),
        ("A group of four men sit .", "A group of men sit."),
        ("A man wears the number 7.", None),
        ("An Irish man in Dublin.", None),
        ("A dog runs. It is brown.", None),
    ],
)
def test_training_captions_claim_no_more_than_the_describer_may(given, expected):
    assert plain_caption(given) == expected


def test_the_description_that_others_bear_out_is_chosen():
    dog, more, cat = (
        "Ein Hund rennt am Strand.",
        "Ein Hund rennt im Urlaub froh zu Opa.",
        "Eine Katze schläft.",
    )
    assert most_agreed([more, cat, dog], "Ein Hund am Strand.") == dog
    assert most_agreed([dog, cat], "Eine Katze liegt da.") == cat
