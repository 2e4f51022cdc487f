"""What `evaluate --fail_if_worse` takes for a loss."""

import pytest

from jaxslu.data import Example
from jaxslu.slu.scores import SluScorer
from jaxslu.tasks.evaluation import evaluate_predictions
from jaxslu.text import Normaliser


def compared(count, wrong_now, wrong_before, intents=2):
    rows = [
        Example(f"w{at}", f"i{at % intents}", id=str(at), source=f"a:{at}") for at in range(count)
    ]

    def scored(wrong):
        answers = [row._replace(intent="x") if at in wrong else row for at, row in enumerate(rows)]
        return evaluate_predictions(SluScorer(Normaliser("en")), answers, rows, "test")

    return scored(wrong_now).against(scored(wrong_before), 0.01)


@pytest.mark.parametrize(
    ("count", "broken", "fixed", "is_loss"),
    [
        (50, 2, 0, False),
        (50, 5, 3, False),
        (50, 7, 0, True),
        (2000, 12, 0, False),
        (2000, 60, 20, True),
    ],
)
def test_a_loss_is_beyond_both_chance_and_the_margin(count, broken, fixed, is_loss):
    result = compared(count, range(broken), range(broken, broken + fixed))
    assert bool(result.regressions()) == is_loss
    assert [(own["change"], own["source"]) for own in result.changes()] == [
        ("broken" if at < broken else "fixed", f"a:{at}") for at in range(broken + fixed)
    ]


def test_one_intent_of_many_that_is_lost_whole_is_a_loss():
    result = compared(1000, range(0, 1000, 200), (), intents=200)
    assert result.regressions() == ["the intent i0 is never found on transcripts"]
