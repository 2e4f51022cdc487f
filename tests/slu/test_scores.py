import random

import jiwer
import pytest
from seqeval.metrics import f1_score as seqeval_f1
from sklearn.metrics import f1_score

from jaxslu.data import Example, Slot
from jaxslu.data.records import from_record
from jaxslu.errors import DataError
from jaxslu.slu.scores import SluScorer
from jaxslu.tasks.evaluation import evaluate_predictions
from jaxslu.text import Normaliser, tags_to_spans


def row(text, intent="a", **keys):
    example = from_record({"text": text, "intent": intent, **keys}, "file:1")
    return example._replace(slots=example.slots or ())


def evaluate(references, predictions):
    return evaluate_predictions(SluScorer(Normaliser()), predictions, references, "test")


def test_scores_agree_with_seqeval_sklearn_and_jiwer():
    rng = random.Random(0)
    sizes = [rng.randint(1, 7) for _ in range(200)]
    tags = [[rng.choices(["O", "B-x", "I-x", "I-y"], k=n) for n in sizes] for _ in range(2)]
    intents = [rng.choices("aaabbc", k=200), rng.choices("aabd", k=200)]

    def example(own, intent):
        slots = tuple(Slot(3 * start, 3 * end - 1, kind) for start, end, kind in tags_to_spans(own))
        return Example(" ".join(["la"] * len(own)), intent, slots)

    gold, predicted = (list(map(example, *side)) for side in zip(tags, intents, strict=True))
    scores = evaluate(gold, predicted).scores["transcript"]
    assert scores["slot_f1"] == pytest.approx(seqeval_f1(*tags))
    for name, average in {"accuracy": "micro", "f1": "weighted", "macro_f1": "macro"}.items():
        assert scores[f"intent_{name}"] == pytest.approx(f1_score(*intents, average=average))

    heard = [" ".join(["oh", *rng.choices(["la", "di"], k=rng.randint(0, 6))]) for _ in sizes]
    gold = [example._replace(asr=(text,)) for example, text in zip(gold, heard, strict=True)]
    wer = evaluate(gold, [Example(text, "a") for text in heard]).scores["asr"]["wer"]
    assert wer == pytest.approx(jiwer.wer([example.text for example in gold], heard))


def test_slot_f1_forgives_a_misheard_slot_and_value_f1_does_not():
    said = row("play [song : new york] by [artist : swift]")
    scores = evaluate([said], [row("play [song : new fork] by [artist : swift]")]).scores["asr"]
    assert (scores["slot_f1"], scores["slot_value_f1"], scores["frame_accuracy"]) == (1, 0.5, 0)
    assert scores["wer"] == 0.2


def test_case_punctuation_and_numerals_are_no_errors():
    result = evaluate(
        [row("Wake me at [t : 7:30 PM.]")], [row("wake me at [t : seven thirty p m]")]
    )
    assert (result.scores["asr"]["wer"], result.scores["asr"]["slot_value_f1"]) == (0, 1)


def test_flawless_hypotheses_count_among_hypotheses():
    said = [row("one", asr=["one"]), row("two", asr=["too"])]
    assert evaluate(said, [row("one"), row("too")]).scores["asr"]["wer"] == 0.5
    assert "asr" not in evaluate(said, [row("one"), row("two")]).scores


def test_predictions_match_by_id_and_gaps_are_refused():
    said = [row("one", "a", id="1"), row("two", "b", id="2")]
    assert evaluate(said, [*said[::-1], Example("")]).scores["transcript"]["intent_accuracy"] == 1
    for predictions, message in [
        (said[:1], "no prediction has the id '2'"),
        ([*said, row("x", id="3")], "no reference row has the id '3'"),
        ([*said, said[0]._replace(intent="c")], "the id '1' is also at"),
        ([row("one")], "1 predictions for 2 reference rows"),
    ]:
        with pytest.raises(DataError, match=message):
            evaluate(said, predictions)


def compare(wrong, simulated=False, groups=400):
    """`wrong` has, for the model then the baseline, the rows wrong on each kind of input."""
    said = [
        Example(f"row {n}", "a", asr=("heard",), group=str(n % groups), simulated=simulated)
        for n in range(400)
    ]

    def result(on_transcripts, on_hypotheses):
        clean, heard = (
            evaluate(said, [Example(text or e.text, "ab"[n in rows]) for n, e in enumerate(said)])
            for text, rows in [(None, on_transcripts), ("heard", on_hypotheses)]
        )
        clean.views.update(heard.views)
        return clean

    return result(*wrong[:2]).against(result(*wrong[2:]), 0.01).to_json()["verdict"]["intent"]


@pytest.mark.parametrize(
    ("wrong", "verdict"),
    [
        ([(), (), (), range(40)], "more robust"),
        ([range(40), (), (), range(40)], "not more robust"),
        ([(), range(40), (), ()], "not more robust"),
        ([(), range(10), (), range(10, 22)], "too close to tell"),
        ([range(4), (), (), range(40)], "too close to tell"),
    ],
)
def test_verdicts(wrong, verdict):
    assert compare(wrong)["verdict"] == verdict


def test_simulated_errors_never_give_more_robust():
    assert compare([(), (), (), range(40)], simulated=True)["verdict"] == "needs real hypotheses"


def test_the_interval_is_binomial_and_resamples_whole_groups():
    wrong = [(), (), (), range(0, 400, 10)]
    assert list(compare(wrong)["asr"].values()) == pytest.approx([0.1, 0.071, 0.129], abs=0.005)
    assert compare(wrong, groups=10)["asr"]["low"] == 0  # All the gain is in one group.
