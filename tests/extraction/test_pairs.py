"""The pair losses and the linker, against loops."""

import itertools
import math

import jax
import numpy as np
import pytest

from jaxslu.extraction.linking import Linker
from jaxslu.extraction.loss import Targets, link_loss, relation_loss
from jaxslu.extraction.pairs import Mentions, PairScorer


def test_losses_are_cross_entropies_of_the_real_pairs():
    rng, entities = np.random.default_rng(0), [0, 1, 0, 2]
    logits = rng.normal(size=(1, 6, 6, 3)).astype(np.float32)
    related = np.zeros((1, 2, 6, 6), bool)
    related[0, 0, 0, 1] = related[0, 1, 0, 1] = related[0, 1, 2, 0] = True
    mentions = Mentions(None, np.array([[1, 2, 3, 4, 0, 0]]), None, None)
    targets = Targets(None, None, mentions, np.array([[*entities, 0, 0]]), related, None)

    def cross_entropy(odds, is_true):
        return -math.log((odds if is_true else 1) / (1 + odds))

    links = sum(
        cross_entropy(math.exp(logits[0, late, early, 0]), entities[late] == entities[early])
        for early, late in itertools.combinations(range(4), 2)
    )
    relations = 0
    for kind, (head, tail) in itertools.product(range(2), itertools.permutations(range(3), 2)):
        pairs = itertools.product(*(np.flatnonzero(np.equal(entities, e)) for e in (head, tail)))
        odds = sum(math.exp(logits[0, i, j, 1 + kind]) for i, j in pairs)
        relations += cross_entropy(odds, related[0, kind, head, tail])
    found = jax.jit(lambda x: (link_loss(x[..., 0], targets), relation_loss(x[..., 1:], targets)))
    assert np.ravel(found(logits)) == pytest.approx([links, relations], rel=1e-5)


def test_pair_scores_do_not_depend_on_padding_or_on_the_place_in_the_text():
    rng, scorer = np.random.default_rng(0), PairScorer(types=2, relations=2, size=4)
    features, words = rng.normal(size=(2, 12, 3)).astype("f"), rng.integers(4, size=(2, 12))
    features[1, 3:11], words[1, 3:11] = features[0, :8], words[0, :8]
    starts, ends = np.array([[0, 3, 6, 0], [3, 6, 9, 11]]), np.array([[2, 4, 8, 0], [5, 7, 11, 12]])
    mentions = Mentions(starts, ends, np.array([[0, 1, 0, 0], [0, 1, 0, 1]]), words)
    shapes = jax.eval_shape(scorer.init, jax.random.key(0), features, mentions)
    params = jax.tree.map(lambda leaf: rng.normal(0, 0.3, leaf.shape).astype("f"), shapes)
    logits = np.asarray(jax.jit(scorer.apply)(params, features, mentions))
    np.testing.assert_allclose(logits[0, :3, :3], logits[1, :3, :3], atol=1e-4)


def block_logits(size, links=(), relations=()):
    logits = np.full((size, size, 3), -9.0)
    for late, early, logit in links:
        logits[late, early, 0] = logit
    for head, tail, kind, logit in relations:
        logits[head, tail, 1 + kind] = logit
    return logits


def test_a_mention_joins_the_entity_that_it_fits_on_average():
    linker = Linker([None] * 4, threshold=0.5)
    linker.add(range(4), block_logits(4, [(1, 0, 5), (3, 0, 4), (3, 2, 1)]))
    assert linker.entities == [0, 0, 1, 1]


def test_relations_add_up_over_mentions_and_may_be_several():
    weak = [(0, 2, 0, -0.5), (1, 2, 0, -0.5), (2, 0, 0, -0.5)]
    linker = Linker([None] * 3, threshold=0.5)
    linker.add(range(3), block_logits(3, [(1, 0, 5)], [*weak, (0, 2, 1, 3), (0, 1, 1, 3)]))
    assert linker.relations.keys() == {(0, 1, 0), (0, 1, 1)}


def test_a_name_is_followed_beyond_its_block_but_not_against_a_score():
    linker = Linker(["ann", "bob", "bob", "ann"], threshold=0.5)
    linker.add(range(3), block_logits(3))
    linker.add(range(2, 4), block_logits(2, relations=[(1, 0, 1, 3)]))
    assert (linker.entities, {*linker.relations}) == ([0, 1, 2, 0], {(0, 2, 1)})
