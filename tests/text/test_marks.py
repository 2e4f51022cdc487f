import doctest
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxslu.text import (
    CONDITIONS,
    Normaliser,
    OffsetMap,
    carrying,
    keep,
    marks,
    read_marked,
    render,
    rendering,
    rewrite,
    transfer,
    transfer_marks,
)

ENGLISH = Normaliser()
quick = settings(max_examples=150, deadline=None, derandomize=True)


def shown(text):
    marked = read_marked(text, ENGLISH)
    return " ".join(form + mark for form, mark in zip(marked.forms, marked.marks, strict=True))


@pytest.mark.parametrize("module", [marks, rendering, carrying])
def test_examples_in_docstrings(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("... ,", ""),
        ("Yes, it is. Is it?", "yes, it is. is it?"),
        ("Smith 's dog , a pug .", "smith s dog, a pug."),
        ("x-ray and/or don't, w- we", "x ray and or don t, w we"),
        (
            "It cost $1,000.50, or 3.5.",
            "it cost one thousand dollars fifty cents, or three point five.",
        ),
        ("one -- two—three - four...five … six", "one— two— three— four… five… six"),
        ('He said, "Go (now)."', 'he said," go( now)."'),
        ("Dr. J. Smith of Acme Inc. left", "dr j smith of acme inc left"),
        ("the U.S. Army left the U.S. Then, etc.", "the us army left the us. then, etc."),
        ("in the U.S., at acme inc. so did I. Bob", "in the us, at acme inc. so did i. bob"),
        ("see kohls.com or .NET", "see kohls com or net"),
        ("yes [noise] no [noise].", "yes no."),
        ("你好，世界。", "你 好, 世 界."),
        ("是X5。大家", "是 x five. 大 家"),
        ("yes [inaudible 00:01:23] no (coughs), so", "yes no, so"),
        ("Τι κανεις; Καλα· ναι", "τι κανεις? καλα; ναι"),
        ("ٹھیک۔ ሰላም። हाँ॥", "ٹھیک. ሰላም. हाँ."),
    ],
)
def test_marks_follow_their_words(text, expected):
    assert shown(text) == expected


def test_no_mark_can_stand_within_a_written_word():
    breaks = read_marked("don't pay $25 it 's", ENGLISH).breaks
    assert breaks == [False, True, True, False, False, True, False, True]


def test_conditions():
    signs = [",", ";", ":", "—", ".", "?", "!", "…", '?"', '")', ""]
    assert [keep(sign, "all") for sign in signs] == signs
    assert "|".join(keep(sign, "period_comma") for sign in signs) == ",|,|||.|.|.|.|.||"
    assert "|".join(keep(sign, "period") for sign in signs) == "||||.|.|.|.|.||"
    assert "|".join(keep(sign, "restored") for sign in signs) == ",|.|,|,|.|?|.|.|?||"


@pytest.mark.parametrize(
    ("text", "new", "expected"),
    [
        ("Hello  there\tyou", [",", "", "?"], "Hello,  there\tyou?"),
        ('He said: "go!" Now .', ["", "", ",", "?"], 'He said "go", Now?'),
        ("Dr. No, U.S. so", ["", "", ".", "."], "Dr. No U.S. so."),
        ("so -- well...yes", [",", "", "."], "so -- well yes."),
        ("the .NET one", [",", "", ""], "the, .NET one"),
        ("don't go", [",", ",", ""], "don't, go"),
        ("你好世界", ["", ",", "", "."], "你好，世界。"),
        (
            "so [inaudible 00:01:23] yes. (coughs)",
            [",", "?"],
            "so, [inaudible 00:01:23] yes? (coughs)",
        ),
        ("take π r", ["", ",", "?"], "take π, r?"),
        ("好5。3", ["", "", ""], "好5 3"),
    ],
)
def test_rewriting_changes_only_marks(text, new, expected):
    assert rewrite(read_marked(text, ENGLISH), new) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh", "它的型号是X5。大家喜欢，iPhone呢？"),
        ("zh", "你好,世界.好吗?"),
        ("ja", "はい、人々。そうですか？"),
        ("ja", "はい，そうです．"),
        ("ar", "نعم، هذا X5. كيف حالك؟"),
        ("ur", "جی، ٹھیک ہے۔ کیا؟"),
        ("hi", "हाँ, ठीक है। क्या?"),
        ("hi", "हाँ, ठीक है. क्या?"),
        ("el", "Ναι, καλά. Τι κάνεις;"),
        ("am", "አዎ፣ ሰላም። ምን?"),
    ],
)
def test_marks_are_written_as_in_the_training_text(language, text):
    normaliser = Normaliser(language).with_marks_of([text, "Yes, it is. Is it?"])
    normaliser = Normaliser.from_json(normaliser.to_json())
    for written in (text, "No, why? So."):
        marked = read_marked(written, normaliser)
        bare = rewrite(marked, [""] * len(marked.words))
        assert bare == "".join(sign for sign in written if unicodedata.category(sign) != "Po")
        labels = [keep(mark, "restored") for mark in marked.marks]
        assert rewrite(read_marked(bare, normaliser), labels) == written


def test_a_latin_name_ends_a_chinese_sentence_in_any_model():
    marked = read_marked("是X5大家", ENGLISH)
    assert rewrite(marked, ["", "", ".", "", "."]) == "是X5。大家。"


def test_the_first_rules_write_marks_as_they_did():
    marked = read_marked("是X5大家 نعم", Normaliser("zh", version=1))
    assert rewrite(marked, [",", "", ".", "", ".", "?"]) == "是，X5大家。 نعم?"


@quick
@given(st.text("ab I.,?!'\"(-—…$15\n好。", max_size=30), st.randoms())
def test_rewriting_keeps_every_other_character(text, rng):
    def others(written):
        return [sign for sign in written if sign not in ".,?!…。，？ \n"]

    marked = read_marked(text, ENGLISH)
    assert others(rewrite(marked, rng.choices(["", ",", ".", "?"], k=len(marked.words)))) == others(
        text
    )


WORDS = st.sampled_from(["so", "inc", "we", "etc"])
SIGNS = st.sampled_from(["", *",.?;—(", ")."])


@quick
@given(st.lists(st.tuples(WORDS, SIGNS)))
def test_rendered_marks_are_read_back(pairs):
    words, signs = [word for word, _ in pairs], [sign for _, sign in pairs]
    marked = read_marked(render(words, signs), ENGLISH)
    assert (marked.forms, marked.marks) == (words, signs)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("well mary left did she", "well, mary left; did she?"),
        ("well marry lift did she", "well, marry lift; did she?"),
        ("well mary did she", "well, mary; did she?"),
        ("well mary left", "well, mary left?"),
        ("well did she", "well; did she?"),
        ("mary left did she", "mary left; did she?"),
        ("well uh mary left did she uh", "well, uh mary left; did she? uh"),
        ("", ""),
    ],
)
def test_transfer(output, expected):
    reference = read_marked("Well, Mary left; did she?", ENGLISH)
    assert transfer(reference, output.split(), "all") == expected


def test_transfer_in_each_condition():
    reference = read_marked("Well, two: go; why?", ENGLISH)
    texts = [transfer(reference, reference.forms, condition) for condition in CONDITIONS]
    assert texts == ["well, two: go; why?", "well, two go, why.", "well two go why."]


def test_a_mark_moves_to_the_end_of_a_written_word():
    output = read_marked("go it's fine", ENGLISH)
    moved = transfer_marks(["go", "it", "fine"], ["", ".", ""], output.forms, output.breaks)
    assert moved == ["", "", ".", ""]


def test_offsets_map_onto_the_reference():
    reference = "Mary J. Smith paid $25 to Acme, Inc."
    output = "uh mary smith paid twenty five dollars, to um acne inc."
    offsets = OffsetMap(reference, output, ENGLISH)

    def behind(heard):
        return offsets.span(output.index(heard), output.index(heard) + len(heard))

    assert reference[slice(*behind("mary smith"))] == "Mary J. Smith"
    assert reference[slice(*behind("five dollars"))] == "$25"
    assert reference[slice(*behind("um acne inc"))] == "Acme, Inc"
    assert behind("uh") == (0, 0)
    assert behind(",") == (22, 22)
    assert OffsetMap("", "uh", ENGLISH).span(0, 2) == (0, 0)


def test_periods_between_letters_are_read_back():
    assert shown(render([*"km", "yoon"], "..,")) == "k. m. yoon,"
