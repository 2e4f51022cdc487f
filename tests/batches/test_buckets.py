import itertools

import numpy as np
import pytest

from jaxslu.batches.buckets import STEP_COST, Shape, choose_shapes
from jaxslu.batches.inference import word_batches
from jaxslu.batches.plan import NOTHING, make_plan
from jaxslu.batches.ragged import offsets_of, pad_rows
from jaxslu.batches.words import find_distinct
from jaxslu.data.vocabulary import Vocabulary
from jaxslu.encoders.bilstm.speller import WordSpeller


@pytest.mark.parametrize("seed", range(8))
def test_widths_are_the_cheapest_of_all_choices(seed):
    rng = np.random.default_rng(seed)
    lengths, compile_cost = rng.geometric(0.3, 200).clip(max=9), int(rng.integers(1, 600))

    def cost(widths):
        counts = np.bincount(np.searchsorted(widths, lengths))
        batches = np.ceil(counts / 16)
        rows = 2 * np.ceil(counts / batches / 2)
        return 3 * batches @ (rows * widths + STEP_COST) + compile_cost * len(widths)

    *sizes, top = np.unique(lengths)
    choices = (c for n in range(len(sizes) + 1) for c in itertools.combinations(sizes, n))
    cheapest = min(cost([*choice, top]) for choice in choices)
    assert cost([shape.width for shape in choose_shapes(lengths, 3, 16, compile_cost)]) == cheapest


@pytest.mark.parametrize("compile_cost", [0, 1e12])
def test_long_rows_neither_widen_a_large_batch_nor_shrink_the_others(compile_cost):
    lengths = np.array([*[8, 12] * 5000, *[900] * 100])
    shapes = choose_shapes(lengths, 3, 2048, compile_cost)
    assert max(rows * width for rows, width in shapes) <= 2 * 2048 * lengths.mean()
    assert shapes[0].rows > 1024


@pytest.mark.parametrize("sequences", [1, 2])
def test_every_epoch_deals_each_drawn_sequence_once_into_the_same_batches(sequences):
    widths = np.random.default_rng(0).geometric(0.1, 812).clip(max=40)
    shapes, drawn = (Shape(8, 8), Shape(8, 16), Shape(2, 40)), []

    def draw(rng):
        drawn[:] = [rng.permutation(812)[:202].reshape(-1, sequences)]
        return drawn[0]

    plan = make_plan(shapes, draw, widths, 40)
    assert np.bincount(plan.order(3)).tolist() == list(plan.counts)
    for seed in range(50):
        dealt = plan.deal(draw, widths, np.random.default_rng(seed))
        items = np.concatenate([rows.reshape(-1, sequences) for rows in dealt])
        assert sorted(items[items[:, 0] != NOTHING].tolist()) == sorted(drawn[0].tolist())
        for rows, shape, count in zip(dealt, *plan, strict=True):
            assert rows.shape == (count, shape.rows)
            assert (rows != NOTHING).any(axis=1).all()
            assert widths[rows[rows != NOTHING]].max(initial=0) <= shape.width


@pytest.mark.parametrize("seed", range(20))
def test_rows_and_their_distinct_words_are_those_of_plain_loops(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(0, 6, (seed % 3 + 1, seed % 4 + 1))
    values, starts = rng.integers(0, 7, lengths.sum()), offsets_of(lengths.ravel())[:-1]
    rows = pad_rows(values, starts.reshape(lengths.shape), lengths, 6)
    wanted = [
        [*values[at : at + n], *[0] * (6 - n)] for at, n in zip(starts, lengths.flat, strict=True)
    ]
    assert rows.reshape(-1, 6).tolist() == wanted
    found = find_distinct(rows, lengths)
    for own, sizes, numbers, count, index in zip(rows, lengths, *found, strict=True):
        is_real = np.arange(6) < sizes[:, None]
        assert sorted(numbers[:count]) == sorted(set(own[is_real]))
        assert (numbers[index] == own)[is_real].all()


@pytest.mark.parametrize("vocabulary", [5, 5000])
def test_prediction_batches_give_back_every_word_in_one_shape_a_width(vocabulary):
    rng = np.random.default_rng(0)
    sentences = [[f"w{n}" for n in rng.integers(vocabulary, size=at % 41)] for at in range(400)]
    words = Vocabulary(f"w{n}" for n in range(vocabulary))

    def spell(own):
        return WordSpeller(words.ids(own), np.ones((len(own), 1)), np.arange(words.size)[:, None])

    found, shapes = {}, set()
    for positions, (index, lengths, distinct, _) in word_batches(sentences, spell):
        shapes.add((*index.shape, len(distinct.ids)))
        for row, at in enumerate(positions):
            ids = distinct.vectors[index[row, : lengths[row]], 0]
            found[at] = [words.items[number - 1] for number in ids]
    assert found == {at: sentence for at, sentence in enumerate(sentences) if sentence}
    assert len(shapes) == len({shape[1] for shape in shapes})

    calls = (word_batches(sentences[:count], spell, least=32) for count in (2, 30, 400))
    assert {batch.index.shape for call in calls for _, batch in call} == {(64, 32), (32, 64)}


@pytest.mark.parametrize(("room", "given"), [(None, 20), (16, 16), (8, 16), (5, 15), (11, 20)])
def test_a_batch_that_overflows_its_room_gets_a_multiple_of_it(room, given):
    speller = WordSpeller(np.arange(1, 13), np.ones((12, 2), np.int32), None)
    batch = speller.batch(np.arange(20).reshape(4, 5) % 12, np.full(4, 5), room)
    assert len(batch.distinct.ids) == given
    assert batch.distinct.ids[batch.index].ravel().tolist() == [n % 12 + 1 for n in range(20)]
