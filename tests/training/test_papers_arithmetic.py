"""Each method's own arithmetic, against cases worked out on paper or by brute force."""

import math
from itertools import combinations, pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lexspan.model import heads
from lexspan.tagging.matcher import Matcher
from lexspan.training.data.corpus import Corpus
from lexspan.training.job import Job
from lexspan.training.recipes.papers import autoner, bert_span, bond, common, crf, distant


def spans(first, last, *_):
    return list(zip(first.tolist(), last.tolist(), strict=True))


def test_the_labelling_functions_vote_only_for_whole_terms_of_one_label():
    matcher = Matcher([("aspirin", "Drug"), ("cold", "Drug"), ("cold", "Sign"), ("pain", "Sign")])
    job = Job(
        Corpus(["ASPIRIN cold pain back pain"]), 0, {}, matcher.labels, matcher, [], rng=None, device=None
    )
    voted = distant.vote(job, np.array([0, 1, 2, 3]), np.array([0, 1, 2, 4]))
    assert voted.votes.tolist() == [1, distant.UNLABELLED, 2, distant.UNLABELLED]


def spy_round(*unlabelled):
    """Three spies of the first class score 0.6, 0.8 and 1; two of the second score 0.7 and 0.9."""
    first = np.array([0.6, 0.8, 1.0, 0.3, 0.1, *unlabelled])
    return np.arange(5), np.stack([first, 1 - first], axis=1)


def test_each_class_has_its_own_spies_percentile():
    votes = np.array([1, 1, 1, 2, 2])
    assert distant.thresholds(votes, *spy_round(), 25) == pytest.approx([0.7, 0.75])
    assert distant.thresholds(votes, np.arange(3), spy_round()[1], 50) == pytest.approx([0.8, 0.8])


def test_only_what_all_rounds_agree_on_is_added():
    votes = np.array([1, 1, 1, 2, 2, *[distant.UNLABELLED] * 6])
    rounds = [
        spy_round(0.72, 0.2, 0.28, 0.9, 0.9, 0.6),
        spy_round(0.72, 0.1, 0.28, 0.9, 0.9, 0.4),
        spy_round(0.99, 0.2, 0.28, 0.6, 0.1, 0.5),
    ]
    # 0.72 passes the first class's 0.7, and fails the second's 0.75.
    assert distant.intersect(votes, rounds, 25).tolist() == [1, 1, 1, 2, 2, 1, 2, 0, -1, -1, 0]


def test_a_span_is_its_first_mean_and_last_state_in_training_and_in_tagging():
    states = torch.tensor([[1.0], [2.0], [6.0], [5.0]])
    features = common.span_features(states, np.array([0, 3]), np.array([2, 3]))
    assert features.tolist() == [[1, 3, 6], [5, 5, 5]]
    torch.manual_seed(0)
    head = common.perceptron(3, 8, 3, 0)
    with torch.no_grad():
        head.out.bias[0] = -9
        expected = head(features).softmax(dim=1).amax(dim=1).numpy()
    outputs = common.segment_outputs(
        torch.ones(4, 1), torch.tensor([[1.0], [1.0], [1.0], [-1.0]]), states
    ).numpy()
    found = heads.segments(outputs, np.zeros(4, bool), common.weights(head))
    assert spans(*found) == [(0, 2), (3, 3)]
    assert found.probabilities.sum(axis=1) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("ce", (math.log(2) + math.log(4)) / 2),
        ("lsr", 0.9 * 1.5 * math.log(2) + 0.1 * math.log(2 * 4 * 4) / 3),
        ("focal", (0.5**2 * math.log(2) + 0.75**2 * math.log(4)) / 2),
    ],
)
def test_the_three_losses(loss, expected):
    logits = torch.tensor([[0.5, 0.25, 0.25]] * 2).log()
    found = bert_span.pointer_loss(logits, torch.tensor([0, 1]), bert_span.Settings(loss=loss))
    assert found.item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("starts", "ends", "opens", "expected"),
    [
        ("1000", "1001", "1000", [(0, 0)]),  # the nearest end, which may be the start itself
        ("1200", "0210", "1000", [(0, 2), (1, 1)]),  # of its own class
        ("1100", "0010", "1000", [(0, 2), (1, 2)]),  # which two starts may share
        ("0100", "1000", "1000", []),  # never before it
        ("1000", "0010", "1010", []),  # nor in the next paragraph
        ("1000", "0001", "1000", []),  # nor past the widest mention
    ],
)
def test_starts_pair_with_ends(starts, ends, opens, expected):
    starts, ends, opens = (np.array(list(map(int, row))) for row in (starts, ends, opens))
    assert spans(*heads.pair(starts, ends, opens > 0, 3)) == expected


@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(0, 999))
def test_the_crf_agrees_with_brute_force(lengths, seed):
    rng, expected, edges = np.random.default_rng(seed), 0.0, np.cumsum([0, *lengths])
    emissions, transitions = rng.normal(size=(edges[-1], 3)), rng.normal(size=(3, 3))
    tags = rng.integers(3, size=edges[-1])
    for at, stop in pairwise(edges):
        scores = {
            path: sum(emissions[at + word, tag] for word, tag in enumerate(path))
            + sum(transitions[pair] for pair in pairwise(path))
            for path in product(range(3), repeat=stop - at)
        }
        expected += math.log(sum(map(math.exp, scores.values()))) - scores[tuple(tags[at:stop])]
        assert tuple(heads.viterbi(emissions[at:stop], transitions)) == max(scores, key=scores.get)
    opens = np.isin(np.arange(edges[-1]), edges)
    found = crf.negative_log_likelihood(
        *map(torch.as_tensor, (emissions, tags)), opens, torch.as_tensor(transitions)
    )
    assert found.item() == pytest.approx(expected)


def test_bio_tags_keep_neighbours_apart_and_the_longer_of_two_that_overlap():
    tags = common.bio({(0, 1): 1, (2, 2): 1, (3, 5): 2, (5, 6): 1}, 7)
    assert tags.tolist() == [1, 2, 1, 3, 4, 4, 0]
    found = heads.tags(9 * np.eye(5)[[*tags, 2, 4]], np.zeros(9, bool), {"transitions": np.zeros((5, 5))})
    assert spans(*found) == [(0, 1), (2, 2), (3, 5), (7, 7), (8, 8)]
    assert found.probabilities.argmax(axis=1).tolist() == [0, 0, 1, 0, 1]


@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 3)).map(lambda s: (s[0], sum(s))), max_size=7))
def test_autoner_chooses_the_greatest_sum_of_squared_lengths(matches):
    def worth(some):
        apart = all(left[1] < right[0] for left, right in pairwise(sorted(some)))
        return sum((last - first + 1) ** 2 for first, last in some) if apart else -1

    subsets = (some for count in range(len(matches) + 1) for some in combinations(matches, count))
    assert worth(autoner.choose(matches)) == max(map(worth, subsets))


def test_tie_or_break_labels():
    # the [renal failure] of {high dose} [cold] tea: "failure" is listed too, and "cold" has both labels.
    matches = {(1, 2): {1}, (2, 2): {2}, (4, 5): set(), (6, 6): {1, 2}}
    gaps, allowed = autoner.tie_or_break(matches, 8, 3)
    names = {autoner.TIE: "T", autoner.BREAK: "B", autoner.UNKNOWN: "?"}
    assert "".join(names[gap] for gap in gaps) == "BBTB???B"
    assert [np.flatnonzero(row).tolist() for row in allowed] == [[0], [1], [1], [0], [], [], [1, 2], [0]]


def test_autoner_types_against_its_belief_among_the_allowed():
    loss = autoner.type_loss(torch.tensor([[0.2, 0.2, 0.6]]).log(), torch.tensor([[False, True, True]]))
    assert loss.item() == pytest.approx(-0.25 * math.log(0.2) - 0.75 * math.log(0.6))


def test_bonds_soft_labels_and_its_loss_on_the_confident_ones():
    # The totals are 1.5 and 0.5, so the rows are 0.54 : 0.02 and 0.24 : 0.32.
    soft = bond.soft_labels(torch.tensor([[0.9, 0.1], [0.6, 0.4]]))
    assert soft.numpy() == pytest.approx(np.array([[27 / 28, 1 / 28], [3 / 7, 4 / 7]]))
    expected = 27 / 28 * math.log(27 / 14) + 1 / 28 * math.log(1 / 14)
    assert bond.confident_loss(torch.zeros(2, 2), soft, 0.9).item() == pytest.approx(expected)
    assert bond.confident_loss(torch.zeros(2, 2), soft, 0.99).item() == 0
