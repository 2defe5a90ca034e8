"""The phrase-based system's parts, each against its definition."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from limner.data.segmenter import Segmenter
from limner.errors import InputError
from limner.evaluation.bleu import bleu_of
from limner.phrase.alignment import align
from limner.phrase.arrays import Corpus
from limner.phrase.decoder import Decoder, Limits, compile_tables, read_moses_lists
from limner.phrase.extraction import Aligned
from limner.phrase.features import starting_weights
from limner.phrase.kneser_ney import arpa_lines, discounts
from limner.phrase.language_model import (
    END_ID,
    START_ID,
    advance,
    first_ids,
    language_model,
    read_arpa,
    read_words,
)
from limner.phrase.mert import Lists, optimise
from limner.phrase.scoring import score_phrases
from limner.runtime.files import write_lines
from limner.training.tuning import Judge

kenlm = pytest.importorskip("kenlm", reason=".ci/install-kenlm builds it")
quickly = settings(derandomize=True, deadline=None, max_examples=20)
seeds = st.integers(0, 9999)


def babble(rng, count, letters="abcdefghijklmnopqrst"):
    weights = [1 / rank for rank in range(1, len(letters) + 1)]
    return [rng.choices(letters, weights, k=rng.randint(1, 8)) for _ in range(count)]


def aligned(pairs):
    sources, targets, links = zip(*pairs, strict=True)
    return Aligned.of(*(Corpus.of(map(str.split, side)) for side in (sources, targets)), links)


def table(scored, scores):
    rows = (line.split(" ||| ") for line in scored.lines(scores))
    return {(source, target): list(map(float, values.split())) for source, target, values in rows}


@pytest.mark.parametrize("aligner", ["eflomal", "hmm", "ibm4", "fast-align"])
def test_a_word_for_word_code_is_aligned(aligner):
    rng = random.Random(0)
    sources = [rng.sample("abcdefghijkl", 4) for _ in range(300)]
    targets = [[word * 2 for word in (a, c, b, d)] for a, b, c, d in sources]
    links = align(sources, targets, aligner, seed=1)
    assert links.count("0-0 1-2 2-1 3-3") >= 295
    assert links == align(sources, targets, aligner, seed=1)


@quickly
@given(seeds, st.integers(1, 5))
def test_extraction_finds_exactly_the_consistent_pairs(seed, longest):
    rng = random.Random(seed)
    rows, columns = rng.randint(1, 6), rng.randint(1, 6)
    links = [cell for cell in itertools.product(range(rows), range(columns)) if rng.random() < 0.2]
    spans = [
        [
            range(start, stop)
            for start, stop in itertools.combinations(range(size + 1), 2)
            if stop - start <= longest
        ]
        for size in (rows, columns)
    ]
    expected = [
        [left.start, len(left), right.start, len(right)]
        for left, right in itertools.product(*spans)
        if any(i in left for i, _ in links) and all((i in left) == (j in right) for i, j in links)
    ]
    found = aligned([("x " * rows, "y " * columns, " ".join(f"{i}-{j}" for i, j in links))]).phrase_pairs(
        longest
    )
    assert sorted(found[:, :4].tolist()) == sorted(expected)


def test_scores_of_a_worked_example():
    pairs = [("red car", "auto rouge", "0-1 1-0"), ("red", "rouge", "0-0"), ("red car", "la rousse", "0-1")]
    scored = score_phrases(aligned(pairs), 7, smooth=False)
    translation, reordering = table(scored, scored.translation), table(scored, scored.reordering)
    assert translation["red", "rouge"] == pytest.approx([1, 1, 2 / 4, 2 / 3], abs=1e-4)
    # car is linked to auto once and to nothing once; la comes from nothing.
    assert translation["red car", "auto rouge"] == pytest.approx([1, 1, 1 / 3, 2 / 3 * 1 / 2], abs=1e-4)
    assert translation["red", "la rousse"] == pytest.approx([1 / 2, 1, 1 / 4, 1 / 3], abs=1e-4)
    assert reordering["red", "rouge"] == pytest.approx(
        np.array([1.5, 1.5, 0.5, 1.5, 0.5, 1.5]) / 3.5, abs=1e-4
    )
    assert reordering["car", "auto"] == pytest.approx([0.2, 0.2, 0.6, 0.2, 0.6, 0.2])
    assert list(scored.lines(scored.translation)) == sorted(scored.lines(scored.translation))


def test_discounts_are_chen_and_goodmans():
    counts = np.repeat([1, 2, 3, 4, 9], [100, 40, 20, 10, 5])
    share = 100 / 180
    assert discounts(counts) == pytest.approx(
        [0, 1 - 2 * share * 0.4, 2 - 3 * share * 0.5, 3 - 4 * share * 0.5]
    )


@pytest.mark.parametrize("order", [2, 3, 5])
def test_kenlm_reads_the_language_model_and_agrees(tmp_path, order):
    rng, ids = random.Random(order), first_ids()
    write_lines(tmp_path / "lm.arpa", arpa_lines(babble(rng, 400), order))
    ours, theirs = (
        language_model(**read_arpa(tmp_path / "lm.arpa", ids)),
        kenlm.Model(str(tmp_path / "lm.arpa")),
    )
    for words in babble(rng, 50, "abcdefgZ"):
        numbers = np.array([*(ids.get(word, 999) for word in words), END_ID], np.int32)
        found, _ = read_words(ours, advance(ours, 0, START_ID)[1], numbers, 0, len(numbers))
        assert found / math.log(10) == pytest.approx(theirs.score(" ".join(words)), abs=1e-4)
        following = [
            list(theirs.full_scores(" ".join([*words, word]), eos=False))[-1][0]
            for word in ids
            if word != "<s>"
        ]
        assert sum(10**each for each in following) == pytest.approx(1, abs=1e-4)


def test_bigram_chances_follow_the_formula(tmp_path):
    sentences = babble(random.Random(1), 300)
    write_lines(tmp_path / "lm.arpa", arpa_lines(sentences, 2))
    model = kenlm.Model(str(tmp_path / "lm.arpa"))
    bigrams = Counter(pair for words in sentences for pair in itertools.pairwise(["<s>", *words, "</s>"]))
    kinds = Counter(word for _, word in bigrams)

    def interpolated(counts, all_counts, word, lower):
        taken = discounts(np.array(list(all_counts)))
        spare = sum(taken[min(count, 3)] for count in counts.values())
        return (counts[word] - taken[min(counts[word], 3)] + spare * lower) / counts.total()

    after = Counter({word: count for (first, word), count in bigrams.items() if first == "t"})
    for word in "abst":
        unigram = interpolated(kinds, kinds.values(), word, 1 / (len(kinds) + 1))
        found = list(model.full_scores(f"t {word}", bos=False, eos=False))[1][0]
        assert 10**found == pytest.approx(interpolated(after, bigrams.values(), word, unigram), rel=1e-4)


def random_model(folder, rng):
    entries = {
        (" ".join(source), " ".join(rng.choices("abcdef", k=rng.randint(1, 2)))): [
            rng.uniform(0.05, 1) for _ in range(10)
        ]
        for source in [*"wxyz" * 2, *(rng.choices("wxyz", k=2) for _ in range(8)), "wxy"]
    }
    for name, part, more in (("phrases", slice(4), " ||| 0-0 ||| 1 1 1"), ("reordering", slice(4, None), "")):
        rows = (
            f"{s} ||| {t} ||| {' '.join(map(str, scores[part]))}{more}\n"
            for (s, t), scores in entries.items()
        )
        write_lines(folder / name, rows)
    write_lines(folder / "lm.arpa", arpa_lines(babble(rng, 60, "abcde"), 3))
    compile_tables(folder / "phrases", folder / "reordering", folder / "lm.arpa", 50, folder / "tables")
    return entries, kenlm.Model(str(folder / "lm.arpa"))


def exhaustively(source, entries, lm, weights, limit):
    """The best score of every translation, by trying every derivation under Moses' definitions."""
    best = {}

    def extend(covered, last, leaving, words, features):
        if len(covered) == len(source):
            features[11], features[12] = lm.score(" ".join(words)) * math.log(10), -len(words)
            best[" ".join(words)] = max(best.get(" ".join(words), -math.inf), features @ weights)
            return
        gap = min(set(range(len(source))) - covered)
        for start, stop in itertools.combinations(range(len(source) + 1), 2):
            if (
                covered & set(range(start, stop))
                or abs(start - last[1]) > limit
                or (start > gap and stop - gap > limit)
            ):
                continue
            options = [
                (t, np.log(s), 0)
                for (phrase, t), s in entries.items()
                if phrase == " ".join(source[start:stop])
            ]
            for target, logs, unknown in options or [(source[start], np.zeros(10), 1)] * (stop == start + 1):
                turn, new = 0 if start == last[1] else 1 if stop == last[0] else 2, features.copy()
                new[:4] += logs[:4]
                new[[4 + turn, 7 + turn, 10, 13, 14]] += (
                    logs[4 + turn],
                    leaving[turn],
                    -abs(start - last[1]),
                    1,
                    -100 * unknown,
                )
                extend(
                    covered | set(range(start, stop)), (start, stop), logs[7:], words + target.split(), new
                )

    extend(set(), (-1, 0), np.zeros(3), [], np.zeros(15))
    return best


@quickly
@given(seeds, st.sampled_from([0, 2, 3, 6]))
def test_the_decoder_matches_exhaustive_search(tmp_path_factory, seed, limit):
    folder, rng = tmp_path_factory.mktemp("model"), random.Random(seed)
    entries, lm = random_model(folder, rng)
    source, weights = (
        rng.choices("wxyzwxyz?", k=rng.randint(1, 4)),
        np.array([*(rng.uniform(-0.3, 1) for _ in range(14)), 1]),
    )
    expected = exhaustively(source, entries, lm, weights, limit)
    (found,) = Decoder(folder / "tables", Limits(distortion=limit, stack=2000)).decode(
        [source], weights, 1000
    )
    scores = dict(zip(map(" ".join, found.tokens), found.features @ weights, strict=True))
    assert len(scores) == len(found.tokens) == min(1000, len(expected))
    assert scores == pytest.approx({text: expected[text] for text in scores}, abs=1e-3)
    assert list(scores.values()) == pytest.approx(sorted(expected.values(), reverse=True)[:1000], abs=1e-3)


@pytest.mark.parametrize("length", [0, 200, 700])
def test_no_word_of_a_long_sentence_is_lost(tmp_path, length):
    random_model(tmp_path, random.Random(0))
    source = [f"new{place}" if place % 2 else "w" for place in range(length)]
    (found,) = Decoder(tmp_path / "tables", Limits(stack=10)).decode([source], starting_weights(), 1)
    assert sorted(word for word in found.tokens[0] if word.startswith("new")) == sorted(source[1::2])


def test_lists_survive_moses_format(tmp_path):
    random_model(tmp_path, random.Random(0))
    lists = Decoder(tmp_path / "tables", Limits()).decode(
        [list("wxy"), [], list("z?")], starting_weights(), 5
    )
    write_lines(
        tmp_path / "n.gz",
        (line for n, own in enumerate(lists) for line in own.moses_lines(n, starting_weights())),
    )
    for written, read in zip(lists, read_moses_lists(tmp_path / "n.gz"), strict=True):
        assert read.tokens == written.tokens
        assert read.features == pytest.approx(written.features, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "text", "cause"), [("phrases", "a ||| b ||| 1 1\n", "line 1"), ("lm.arpa", "\\data\\\n", "ARPA")]
)
def test_a_broken_table_is_named(tmp_path, name, text, cause):
    random_model(tmp_path, random.Random(0))
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        compile_tables(
            tmp_path / "phrases", tmp_path / "reordering", tmp_path / "lm.arpa", 50, tmp_path / "tables"
        )


def random_lists(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    references = [[" ".join(words * 2) for words in babble(rng, 2, "abc")] for _ in range(6)]
    hypotheses = [babble(rng, 12, "abc") for _ in references]
    judge = Judge(Segmenter("en", "de"), references, "bleu")
    features = [
        numbers.integers(-3, 4, (12, 3)) + numbers.normal(size=(12, 3)) * [0, 1, 1] for _ in references
    ]
    return references, hypotheses, features, Lists.of(features, judge.statistics(hypotheses), judge.objective)


@quickly
@given(seeds)
def test_tunings_bleu_is_sacrebleus(seed):
    references, hypotheses, _, lists = random_lists(seed)
    outputs = [" ".join(own[0]) for own in hypotheses]
    theirs = sacrebleu.corpus_bleu(
        outputs, list(zip(*references, strict=True)), tokenize="none", smooth_method="none"
    )
    totals = lists.statistics[lists.starts[:-1]].sum(0)
    assert totals[:9].tolist() == [*theirs.counts, *theirs.totals, theirs.ref_len]
    assert not theirs.score or bleu_of(totals) == pytest.approx(theirs.score, rel=1e-4)


@quickly
@given(seeds, st.sampled_from([(1.0, 0, 0), (0.3, -1, 0.5)]))
def test_the_line_search_is_never_beaten_by_a_grid(seed, direction):
    _, _, features, lists = random_lists(seed)
    weights, direction = np.array([0.5, 0.2, -0.4]), np.array(direction)

    def at(step):
        chosen = [(own @ (weights + step * direction)).argmax() for own in features]
        return lists.objective(lists.statistics[lists.starts[:-1] + chosen].sum(0, dtype=float))

    step, value = lists.line_search(weights @ lists.features, direction)
    assert at(step) == pytest.approx(value)
    assert value >= max(map(at, np.linspace(-5, 5, 400))) - 1e-9


def test_tuning_finds_the_feature_that_matters():
    _, _, features, lists = random_lists(3)
    for own, start in zip(features, lists.starts, strict=False):
        own[:, 1] = lists.statistics[start : start + 12, :4].sum(1)
    lists = Lists.of(features, np.split(lists.statistics, lists.starts[1:-1]), lists.objective)
    start = np.array([1.0, -1, 0.25])
    tuned = optimise(lists, start, np.array([1.0, 1, 0]), 4, [0])
    assert tuned[1] > 0
    assert tuned[2] == 0.25
    assert lists.value(tuned) > lists.value(start) + 10
