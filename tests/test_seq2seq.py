"""The networks and their search, each against a reference or a slower way to the same answer."""

import itertools

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from limner.data.segmenter import END, START
from limner.nets.loss import head_loss
from limner.nets.pictures import NO_PICTURE, Bank
from limner.nets.seq2seq.architecture import Architecture, Sizes
from limner.nets.seq2seq.decoding import Ensemble, choose
from limner.nets.seq2seq.gru import Bidirectional
from limner.nets.seq2seq.inputs import Lines, shift
from limner.nets.seq2seq.language_models import Shape, build_language_model
from limner.nets.seq2seq.system import build
from limner.runtime.beam import Hypothesis, beam_search
from limner.runtime.prefixes import Prefixes

CPU = torch.device("cpu")
SOURCES = [[5, 6, 7, 8, END], [9, END], [4, 4, 10, END], [11, 5, END]]
TARGETS = [[4, 5, END], [6, 7, 8, 4, 4, END], [8, END], [4, 5, 6, END]]
KINDS = [("cgru", each) for each in ("none", "shared", "separate", "gated")]
KINDS += [("transformer", each) for each in ("none", "separate", "gated")]


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr("limner.nets.hardware.compute_dtype", lambda _: torch.float32)


def network(kind, fusion="none", seed=0, **shape):
    torch.manual_seed(seed)
    sizes = Sizes(source_tokens=12, target_tokens=9, joint=True, regions=6, pooled=6)
    made = build(Architecture(network=kind, fusion=fusion, embedding=8, hidden=10, layers=2, **shape), sizes)
    for weight in made.parameters():
        weight.data += torch.randn_like(weight) / 4  # fusions start blind
    return made.eval()


def lines(rows=(0, NO_PICTURE, 1, NO_PICTURE)):
    regions = np.random.default_rng(0).normal(size=(2, 4, 6)).astype(np.float32)
    return Lines(SOURCES, Bank(regions, regions.mean(1), list(rows)))


def test_the_encoder_is_torchs_gru():
    ours, theirs = Bidirectional(3, 4), torch.nn.GRU(3, 4, batch_first=True, bidirectional=True)
    for cell, ending in ((ours.forwards, "l0"), (ours.backwards, "l0_reverse")):
        for name, weight in (
            ("weight_ih", cell.read.weight),
            ("bias_ih", cell.read.bias),
            ("weight_hh", cell.recur.weight),
        ):
            getattr(theirs, f"{name}_{ending}").data.copy_(weight)
        getattr(theirs, f"bias_hh_{ending}").data.zero_()
    inputs, lengths = torch.randn(3, 5, 3), [5, 2, 3]
    found = ours(inputs, torch.arange(5) >= torch.tensor(lengths)[:, None])
    for row, length in enumerate(lengths):
        torch.testing.assert_close(found[row, :length], theirs(inputs[row, :length])[0])


def test_a_multimodal_step_is_equations_3_to_16():
    net = network("cgru", "shared", layer_norm=False, squash_context=True)
    state = net.start(lines().batch([0], CPU))
    before, words, regions = state.carried["state"][0, 0], state.memory["words"][0], state.sight["regions"][0]

    def gru(cell, given, old):
        (w_r, w_z, w), (u_r, u_z, u) = cell.read(given).chunk(3), cell.recur(old).chunk(3)
        reset, update = torch.sigmoid(w_r + u_r), torch.sigmoid(w_z + u_z)
        return (1 - update) * torch.tanh(w + reset * u) + update * old

    embedded = net.target_words.weight[START]
    between, att = gru(net.first, embedded, before), net.attention
    weights = [
        (torch.tanh(att.keys(h) + att.query(between)) @ att.energy).softmax(0) for h in (words, regions)
    ]
    context = torch.tanh(weights[0] @ words + weights[1] @ regions)
    expected = torch.tanh(embedded + net.readout(torch.cat([gru(net.second, context, between), context])))
    torch.testing.assert_close(net.step(state, torch.tensor([[START]]))[0, 0], expected)
    torch.testing.assert_close(state.on_regions[0, 0], weights[1])


@pytest.mark.parametrize("norm_first", [False, True])
def test_an_encoder_layer_is_torchs(norm_first):
    from limner.nets.seq2seq.transformer import Packing

    ours = network("transformer", norm_first=norm_first).encoder[0]
    theirs = torch.nn.TransformerEncoderLayer(8, 4, 10, 0, batch_first=True, norm_first=norm_first)
    own = ours.own
    theirs.self_attn.in_proj_weight.data = torch.cat([own.query.weight, own.key.weight, own.value.weight])
    theirs.self_attn.in_proj_bias.data = torch.cat([own.query.bias, torch.zeros(16)])
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = own.out, ours.feed[0], ours.feed[2]
    theirs.norm1, theirs.norm2 = ours.around_own.norm, ours.around_feed.norm
    rows, tokens = torch.randn(2, 4, 8), torch.tensor([[1, 1, 1, 1], [1, 1, 0, 0]])
    packing, bias = Packing.of(tokens), torch.where(tokens == 0, -torch.inf, 0)[:, None, None]
    found = ours.finish(ours.attend_self(packing.pack(rows), packing, bias))
    torch.testing.assert_close(found, theirs(rows, src_key_padding_mask=tokens == 0)[tokens > 0])


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_loss_and_its_gradients_are_torchs(smoothing):
    torch.manual_seed(0)
    hidden, head = torch.randn(300, 8, requires_grad=True), torch.randn(20, 8, requires_grad=True)
    labels = torch.randint(20, (300,))
    ours = head_loss(hidden, head, labels, smoothing)
    theirs = torch.nn.functional.cross_entropy(hidden @ head.T, labels, label_smoothing=smoothing)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(loss, (hidden, head)) for loss in (ours, theirs)))


@pytest.mark.parametrize(("kind", "fusion"), KINDS)
def test_search_scores_are_those_of_whole_sentences_alone(kind, fusion):
    ensemble = Ensemble([network(kind, fusion)])
    for line, beam in enumerate(ensemble.search([lines()], 3)):
        alone = Lines([SOURCES[line]] * 3, lines().bank.of([line] * 3))
        forced = ensemble.score([alone], [[*each.tokens, END] for each in beam])
        assert [each.log_chance for each in beam] == pytest.approx(forced, abs=1e-3)


@pytest.mark.parametrize(("kind", "fusion"), [each for each in KINDS if each[1] != "none"])
def test_only_lines_with_a_picture_are_changed_by_pictures(kind, fusion):
    ensemble = Ensemble([network(kind, fusion)])
    with_pictures, without = (ensemble.score([each], TARGETS) for each in (lines(), Lines(SOURCES)))
    assert np.isclose(with_pictures, without, atol=1e-4).tolist() == [False, True, False, True]


def test_an_ensemble_averages_chances():
    members, one_word = [network("cgru"), network("transformer", seed=1)], [[5]] * 4
    each = np.exp([Ensemble([member]).score([lines()], one_word) for member in members])
    assert np.exp(Ensemble(members).score([lines()] * 2, one_word)) == pytest.approx(each.mean(0), rel=1e-4)


@pytest.mark.parametrize("kind", ["cgru", "transformer", "continuous-space", "recurrent"])
def test_shared_prefixes_are_read_once_and_score_the_same(kind):
    if kind in ("cgru", "transformer"):
        net = network(kind, "gated")
    else:
        net = build_language_model(Shape(network=kind, embedding=8, hidden=6, order=3), 9, 6).eval()
    first, ensemble = Lines([SOURCES[0]] * 4, lines().bank.of([0] * 4)), Ensemble([net])
    expected, step, read = ensemble.score([first], TARGETS), net.step, []
    net.step = lambda state, tokens: read.append(tokens.numel()) or step(state, tokens)
    assert ensemble.score_prefixes([first], Prefixes(TARGETS)) == pytest.approx(expected, abs=1e-4)
    assert sum(read) == len({tuple(target[:size]) for target in TARGETS for size in range(len(target))})


class Table:
    """The next token's chances depend on the sentence and on all the tokens so far."""

    def __init__(self, seed, size):
        self.seed, self.size = seed, size

    def chances(self, history):
        return np.log(np.random.default_rng([self.seed, *history]).dirichlet(np.ones(self.size)))

    def step(self, state, tokens):
        state = np.concatenate([state, tokens[..., None]], -1)
        return np.apply_along_axis(self.chances, -1, state).astype(np.float32), state

    def select(self, state, sentences, hypotheses):
        return state[sentences[:, None], hypotheses]


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 999))
def test_a_wide_beam_finds_every_sequence(seed):
    model, limits = Table(seed, 4), [3, 1, 2]
    found = beam_search(model, np.arange(3)[:, None, None], limits, width=64, start=0, end=1, banned=[0])
    for sentence, limit in enumerate(limits):
        expected = {
            words: sum(model.chances([sentence, 0, *words[:n]])[word] for n, word in enumerate([*words, 1]))
            for size in range(1, limit + 1)
            for words in itertools.product((2, 3), repeat=size)
        }
        assert {tuple(each.tokens): each.log_chance for each in found[sentence]} == pytest.approx(
            expected, abs=1e-4
        )


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 999), st.integers(1, 5))
def test_a_beam_over_a_large_vocabulary_keeps_the_best(seed, width):
    model = Table(seed, 300)
    (found,) = beam_search(model, np.zeros((1, 1, 1), int), [1], width=width, start=0, end=1)
    best = [token for token in np.argsort(-model.chances([0, 0])) if token != 1][:width]
    assert {each.tokens[0] for each in found} == set(best)


def test_of_several_sources_the_likeliest_without_an_unknown_word_wins():
    beams = [
        [Hypothesis([4, 1], -1)],
        [Hypothesis([5, 5], -4), Hypothesis([6, 6], -3)],
        [Hypothesis([7, 7], -5)],
    ]
    assert choose(beams, 1).tokens == [6, 6]
    assert choose(beams[:1], 1).tokens == [4, 1]


def test_the_decoder_reads_what_it_should_have_written():
    previous, wanted = shift([[4, END], [5, 6, END]], CPU)
    assert (previous.tolist(), wanted.tolist()) == ([[START, 4, 0], [START, 5, 6]], [4, END, 5, 6, END])


def test_a_margin_gives_up_only_prefixes_that_fell_behind():
    ensemble, first = Ensemble([network("cgru")]), Lines(SOURCES[:1])
    targets = [[*words, END] for words in itertools.product(range(4, 9), repeat=3)]
    exact, pruned = (ensemble.score_prefixes([first], Prefixes(targets), each) for each in (np.inf, 1.0))
    kept = np.isfinite(pruned)
    assert 0 < kept.sum() < len(targets)
    assert pruned[kept] == pytest.approx(exact[kept], abs=1e-4)
    assert exact[kept].mean() > exact[~kept].mean()
