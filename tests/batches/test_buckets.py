import itertools

import numpy as np
import pytest

from jaxslu.batches.buckets import choose_widths, plan_epoch
from jaxslu.batches.cache import cached
from jaxslu.batches.inference import word_batches
from jaxslu.batches.spellers import WordSpeller
from jaxslu.data.vocabulary import Vocabulary


@pytest.mark.parametrize("seed", range(8))
def test_widths_are_the_cheapest_of_all_choices(seed):
    rng = np.random.default_rng(seed)
    lengths, compile_cost = rng.geometric(0.3, 200).clip(max=9), int(rng.integers(1, 600))

    def cost(widths):
        counts = np.bincount(np.searchsorted(widths, lengths))
        return 3 * np.maximum(counts, 4) @ widths + compile_cost * len(widths)

    *sizes, top = np.unique(lengths)
    choices = (c for n in range(len(sizes) + 1) for c in itertools.combinations(sizes, n))
    cheapest = min(cost([*choice, top]) for choice in choices)
    assert cost(choose_widths(lengths, 3, 4, compile_cost)) == cheapest


def test_an_epoch_has_each_item_once_in_an_order_of_shapes_that_ignores_the_seed():
    lengths, widths = np.random.default_rng(0).integers(1, 41, 203), np.array([8, 16, 40])
    plans = [plan_epoch(lengths, widths, 8, 3, np.random.default_rng(seed)) for seed in (0, 1)]
    for plan in plans:
        assert sorted(np.concatenate(plan.items)) == list(range(203))
        assert all(lengths[items].max() <= width for items, width in zip(*plan, strict=True))
    assert plans[0].widths.tolist() == plans[1].widths.tolist()
    assert set(plans[0].items[0]) != set(plans[1].items[0])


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


def test_the_cache_keeps_only_whole_results():
    def fail(folder):
        (folder / "half").touch()
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        cached("key", fail)
    folder = cached("key", lambda folder: (folder / "whole").touch())
    assert [file.name for file in folder.iterdir()] == ["whole"]
    assert cached("key", fail) == folder
    assert folder.parent.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("room", "given"), [(None, 20), (16, 16), (8, 16), (5, 15), (11, 20)])
def test_a_batch_that_overflows_its_room_gets_a_multiple_of_it(room, given):
    speller = WordSpeller(np.arange(1, 13), np.ones((12, 2), np.int32), None)
    batch = speller.batch(np.arange(20).reshape(4, 5) % 12, np.full(4, 5), room)
    assert len(batch.distinct.ids) == given
    assert batch.distinct.ids[batch.index].ravel().tolist() == [n % 12 + 1 for n in range(20)]
