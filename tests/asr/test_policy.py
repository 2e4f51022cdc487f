import pytest

from jaxslu.asr.policy import Hearing
from jaxslu.config import AsrConfig
from jaxslu.data import Example
from jaxslu.data.splits import Parts
from jaxslu.text import Normaliser, read_marked

HEARD = Example("a b", asr=("a x", "", "a b"))
LONG = Example("We like tea, and they sell maps. " * 30)


def hearing(*train, wanted=True, **asr):
    return Hearing(Parts(list(train), [], []), Normaliser(), AsrConfig(**asr), wanted)


@pytest.mark.parametrize(
    ("choice", "chosen"),
    [("first", ["a x"]), ("best", ["a b"]), ("worst", [""]), ("draw", ["a x", ""])],
)
def test_what_is_taken_from_an_nbest_list(choice, chosen):
    own = hearing(HEARD, choice=choice, test_choice=choice.replace("draw", "best"), variants=2)
    assert [" ".join(words) for words in own.variants(HEARD, ["a", "b"])] == chosen
    if choice in ("best", "worst"):
        assert own.scored([HEARD], False)[0].asr == tuple(chosen)


@pytest.mark.parametrize(("source", "is_simulated"), [("auto", False), ("mixed", True)])
def test_a_long_text_is_heard_in_stretches_that_cover_it(source, is_simulated):
    marked = read_marked(LONG.text, Normaliser())
    stretches = list(hearing(HEARD, LONG, source=source).stretches(LONG, marked))
    assert [word for span, _ in stretches for word in marked.forms[span]] == marked.forms
    assert ([word for _, heard in stretches for word in heard] != marked.forms) == is_simulated


def test_scored_rows_get_simulated_hypotheses_only_if_training_does_and_none_has_any():
    assert hearing(LONG, wanted=False).scored([LONG], False) == [LONG]
    assert hearing(LONG).scored([LONG, HEARD], False) == [LONG, HEARD]
    bare, marked = (hearing(LONG).scored([LONG], marks)[0] for marks in (False, True))
    assert bare.simulated and "," not in bare.asr[0] and "," in marked.asr[0]
