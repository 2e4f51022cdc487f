import collections

import numpy as np
import pytest
from scipy.special import log_softmax

from jaxslu import registry
from jaxslu.data.split_names import SPLITS
from jaxslu.data.vocabulary import bio_tags
from jaxslu.errors import UserError
from jaxslu.slu import encoding
from jaxslu.slu.loss import intent_losses
from jaxslu.slu.sampler import Targets
from tests.conftest import epoch_batches

ROWS = [
    {"text": "play [g : hard rock]", "intent": "a", "asr": ["play hard rock", "lay hard rock"]},
    {"text": "stop it", "intent": "b", "asr": ["top it", "shop it", "", "Stop it!"]},
    {"text": "louder", "intent": "b"},
    {"text": "more [g : folk]", "asr": ["more fork"]},
    {"text": "", "intent": "a"},
]


@pytest.fixture
def task(tmp_path, toy_config, write_rows):
    def make(*keys, rows=ROWS):
        paths = [f"data.{s}={write_rows(tmp_path / f'{s}.jsonl', rows)}" for s in SPLITS]
        fixed = ["model.word_dropout=0", "loss.intent_scale=1"]
        # Without hypotheses, only the baseline recipe is spared the simulator's set-up.
        fixed += [] if any("asr" in row for row in rows) else ["loss.recipe=baseline"]
        return registry.trainee(toy_config(*paths, *fixed, *keys))

    return make


def seen(task, epoch=0):
    """Each text of the epoch, with its tags and its intent, slot and KL weights."""
    names, found = [*bio_tags(task.spec.slot_types), "?"], {}
    for (index, lengths, distinct, _), targets in epoch_batches(task.sampler, epoch):
        scale = task.sampler.batch_size / len(lengths)
        for row in np.flatnonzero(lengths):
            ids = distinct.ids[index[row, : lengths[row]]]
            text = " ".join(task.spec.encoder.words.items[number - 1] for number in ids)
            tags = " ".join(names[tag] for tag in targets.tags[row, : lengths[row]])
            assert text not in found
            found[text] = (
                tags,
                *(round(float(weights[row]) * scale, 5) for weights in targets[2:]),
            )
    return found


def test_robust_weights_equal_the_expectation_over_the_list(task):
    found = seen(task())
    drawn = found.pop("top it", None) or found.pop("shop it")
    assert drawn == ("? O", 0.5, 0.5, 0)
    assert found == {
        "play hard rock": ("O B-g I-g", 1.5, 1, 0),
        "lay hard rock": ("? B-g I-g", 0.5, 0.5, 0),
        "stop it": ("O O", 1.25, 1, 0),
        "louder": ("O", 2, 1, 0),
        "more folk": ("O B-g", 0, 1, 0),
        "more fork": ("O ?", 0, 1, 0),
    }


def test_chunks_leave_no_seams(task, monkeypatch):
    whole = seen(task())
    monkeypatch.setattr(encoding, "CHUNK", 1)
    assert seen(task("asr.wer=0.11")) == whole  # The other key only misses the cache.


def test_the_baseline_sees_no_hypothesis_and_learns_none_of_their_words(task):
    baseline = task("loss.recipe=baseline")
    assert set(seen(baseline)) == {"play hard rock", "stop it", "louder", "more folk"}
    assert "lay" not in baseline.spec.encoder.words.items
    assert baseline.objective == task().objective


def test_the_paper_recipe_pairs_each_hypothesis_with_its_transcript(task):
    found = seen(task("loss.recipe=paper", "asr.choice=worst"))
    assert list(found).index("lay hard rock") == list(found).index("play hard rock") + 1
    assert found["lay hard rock"] == ("? B-g I-g", 0, 1, 40)
    with pytest.raises(UserError, match="must be even"):
        task("loss.recipe=paper", "train.batch_size=3")


def test_draws_follow_the_generator(task):
    first, again = task(), task()
    draws = [["top it" in seen(each, epoch) for epoch in range(40)] for each in (first, again)]
    assert draws[0] == draws[1]
    assert min(collections.Counter(draws[0]).values()) > 10


def test_word_dropout_hides_rare_words_more(task):
    rows = [{"text": "common", "intent": "a"}] * 7 + [{"text": "rare", "intent": "a"}]
    own = task("model.word_dropout=1", "loss.recipe=baseline", rows=rows)
    batches = (next(epoch_batches(own.sampler, seed)).words.distinct.ids for seed in range(400))
    shown = np.bincount(np.concatenate([*batches]))[1:] / 400
    assert 1 - shown == pytest.approx([1 / 8, 1 / 2], abs=0.07)


def test_slots_that_share_a_word_get_one_each_or_by_the_first_rules_are_unknown(task):
    slots = [{"start": 0, "end": 1, "type": "h"}, {"start": 2, "end": 4, "type": "m"}]
    rows = [{"text": "7:30", "intent": "a", "slots": slots}]
    assert seen(task(rows=rows))["seven thirty"][0] == "B-h B-m"
    own = task("text_rules=1", rows=rows)
    assert seen(own)["seven thirty"][0] == "? ?"
    assert own.corpus.awkward[0].endswith("train.jsonl:1")


@pytest.mark.parametrize(
    ("source", "with_asr", "simulated"),
    [("auto", 0, 40), ("auto", 10, 0), ("mixed", 10, 30), ("simulated", 10, 40)],
)
def test_which_rows_get_simulated_errors(task, source, with_asr, simulated):
    rows = [{"text": f"please play song {n} for me", "intent": "a"} for n in range(40)]
    rows = [row | {"asr": ["please lay"]} if n < with_asr else row for n, row in enumerate(rows)]
    learner = task(f"asr.source={source}", "loss.recipe=robust", rows=rows)
    assert np.count_nonzero(learner.corpus.arrays.heard == 8) == simulated
    assert any(row.simulated for row in learner.test) == (not with_asr)


def test_changed_files_are_never_served_from_the_cache(task):
    assert task(rows=[{"text": "one", "intent": "a"}]).spec.intents == ["a"]
    assert task(rows=[{"text": "one", "intent": "b"}]).spec.intents == ["b"]


def test_heads_follow_the_labels(task):
    assert task("model.heads=intent").spec.slot_types == []
    assert task("model.heads=slots").spec.intents == []
    with pytest.raises(UserError, match="no training row has slots"):
        task("model.heads=joint", rows=[{"text": "one", "intent": "a"}])
    with pytest.raises(UserError, match="neither intents nor slots"):
        task(rows=[{"text": "one"}])
    with pytest.raises(UserError, match=r".jsonl:1: 1,025 words"):
        task(rows=[{"text": "a " * 1025, "intent": "a"}])


def test_the_intent_loss_is_the_papers_formula():
    logits = np.random.default_rng(0).normal(size=(2, 4)).astype("f")
    said, heard = log_softmax(logits, axis=1)
    targets = Targets(np.array([2, 2]), None, np.array([0.5, 2]), None, np.array([0, 40.0]))
    wanted = -0.5 * said[2] - 2 * heard[2] + 40 * np.exp(heard) @ (heard - said)
    assert 2 * sum(intent_losses(logits, targets, True).values()) == pytest.approx(wanted, 1e-5)


def test_the_plain_rule_reads_unknown_labels_as_outside_but_invents_none(task):
    halves = [{"start": 3, "end": 4, "type": "g"}, {"start": 5, "end": 7, "type": "g"}]
    rows = [*ROWS, {"text": "at 7:30", "slots": halves, "asr": ["no lots"]}]  # Cannot be tagged.
    marginal, plain = (
        seen(task(f"loss.pseudo_labels={r}", "text_rules=1", rows=rows)) for r in ("eem", "plain")
    )
    assert (plain["lay hard rock"][0], plain["more fork"][0]) == ("O B-g I-g", "O O")
    assert plain["no lots"][0] == marginal["no lots"][0] == "? ?"


def test_a_long_row_gets_a_small_batch_and_counts_as_any_other(task):
    rows = [{"text": f"play {n} now", "intent": "a"} for n in range(96)]
    own = task("train.batch_size=32", rows=[*rows, {"text": "la " * 1024, "intent": "b"}])
    batches = list(epoch_batches(own.sampler))
    assert max(batch.words.index.size for batch in batches) == 2 * 1024
    assert sum(batch.targets.intent_weights.mean() for batch in batches) == pytest.approx(97 / 32)


def test_a_rare_bucket_gets_room_for_its_distinct_words_and_not_for_every_place(task):
    rows = [{"text": "la " * 60 + word, "intent": word} for word in "ab" * 8]
    words = next(epoch_batches(task("train.batch_size=8", rows=rows).sampler)).words
    assert words.index.shape == (8, 61)
    assert len(words.distinct.ids) == 8
