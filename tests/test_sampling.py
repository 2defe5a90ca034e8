from collections import Counter

import numpy as np
import pytest

from limner.runtime.sampling import Rules, sample


class Chain:
    """A model whose next token depends on the last alone. Token 0 ends."""

    def __init__(self, chances):
        self.logits = np.log(np.float32(chances) + 1e-20)

    def start(self, prompt, room):
        return self.logits[:1], 1

    def step(self, rows, tokens):
        assert len(tokens) == rows
        return self.logits[tokens], rows

    def select(self, rows, kept):
        assert max(kept) < rows
        return len(kept)


class Without(Rules):
    def allows(self, tokens, token):
        return token != 1


ONE_WORD = Chain([[0, 0.6, 0.3, 0.1], *[[1, 0, 0, 0]] * 3])


@pytest.mark.parametrize(
    ("rules", "options", "expected"),
    [
        (Rules, {"temperature": 0}, [1, 0, 0]),
        (Rules, {"temperature": 1}, [0.6, 0.3, 0.1]),
        (Rules, {"temperature": 0.5}, [36 / 46, 9 / 46, 1 / 46]),
        (Rules, {"temperature": 1, "min_p": 0.2}, [2 / 3, 1 / 3, 0]),
        (Without, {"temperature": 1}, [0, 0.75, 0.25]),
    ],
)
def test_draws_follow_the_distribution(rules, options, expected):
    drawn = Counter(each.tokens[0] for each in sample(ONE_WORD, [None], rules(0, 5), rows=2000, **options))
    assert [drawn[token] / 2000 for token in (1, 2, 3)] == pytest.approx(expected, abs=0.03)


def test_log_chances_are_the_models_own():
    (only,) = sample(ONE_WORD, [None], Without(0, 5))
    assert only.log_chances == pytest.approx([np.log(0.3), 0])


def test_what_never_ends_is_not_returned():
    assert sample(Chain([[0, 1], [0, 1]]), [None], Rules(0, 5)) == []


def test_a_row_does_not_depend_on_how_many_there_are():
    chain = Chain([[0.2, 0.4, 0.4], [0.2, 0.1, 0.7], [0.2, 0.7, 0.1]])
    few, many = (sample(chain, [None], Rules(0, 99), rows=rows, temperature=1, seed=5) for rows in (3, 9))
    assert few == many[:3]
    assert len({len(each.tokens) for each in many}) > 3
