"""A slot is what was annotated: in tags, in answers and in scores. Nothing here compiles."""

import itertools
import json
import re
from types import SimpleNamespace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from jaxslu.data import Example, Slot
from jaxslu.data.vocabulary import bio_tags
from jaxslu.slu.decoding import Tagging
from jaxslu.slu.encoding import encode
from jaxslu.slu.predictions import PredictedSlot, Prediction
from jaxslu.slu.readings import Reader
from jaxslu.slu.scores import Answer, SluScorer
from jaxslu.text import Normaliser, tags_to_spans, word_range

SEEDED = settings(max_examples=400, derandomize=True, deadline=None, database=None)


def row(marked):
    """Slots stand between ‹ and ›."""
    pieces = re.split("[‹›]", marked)
    ends = list(itertools.accumulate(map(len, pieces)))
    slots = (Slot(*span, "x") for span in zip(ends[::2], ends[1::2], strict=False))
    return Example("".join(pieces), slots=tuple(slots))


class Perfect:
    """A model whose network tags without fault."""

    def __init__(self, rows, language="en", synonyms=None):
        self.normaliser = Normaliser(language).fitted(rows)
        self.corpus = encode(rows, self.normaliser, lambda *_: [], "eem", cased=False)
        stored = json.loads(json.dumps([self.normaliser.to_json(), self.corpus.edges]))
        self.reader = Reader(
            SimpleNamespace(
                normaliser=Normaliser.from_json(stored[0]),
                edges=stored[1],
                slot_types=["x"],
                synonyms={"x": synonyms or {}},
            )
        )

    def decode(self, text, spans):
        tagging = Tagging(1.0, [(first, stop, 0, 1.0) for first, stop, *_ in spans])
        return self.reader.slots(text, self.normaliser.words(text), tagging)

    def gold(self, text):
        """The first training row's slots, from the tags that training sees."""
        tags = self.corpus.arrays.tags[: self.corpus.arrays.offsets[1]]
        return self.decode(text, tags_to_spans(bio_tags(["x"])[tag] for tag in tags))

    def answer(self, example):
        words = self.normaliser.words(example.text)
        return self.decode(example.text, [word_range(words, *slot[:2]) for slot in example.slots])


def ranges(slots):
    return [(slot.start, slot.end) for slot in slots]


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize(
    "marked",
    [
        *("learn ‹F#›.", "learn ‹C++›, ‹.NET› or ‹A*›", "play ‹Hello (Live)›!", "play ‹Help!›"),
        *("call ‹(555) 010-4477›", "call (‹555›) 010-4477", "ask ‹Acme Corp.› now", "type ‹B-›"),
        *("press ‹#›", "press ‹*›", "what is 5 ‹-› 3", "6‹/›2", "type a ‹?› now", "send ‹:)›"),
        *(
            "play ‹Intro [Part Two]›",
            "at ‹7›:‹30›",
            "pay ‹$›‹5.50›",
            "pay $‹5›",
            "‹Küchen›‹licht› an",
        ),
        *("سافر ب‹القاهرة›", "טיסה ל‹חיפה›", "‹서울›로 가자", "‹Ankara›ya git", "‹東京›へ行く"),
    ],
)
def test_gold_tags_give_the_annotated_value(marked, language):
    example = row(marked)
    assert ranges(Perfect([example], language).gold(example.text)) == ranges(example.slots)


@pytest.mark.parametrize(
    ("training", "unseen"),
    [
        (["play ‹jazz›"], ["play ‹(Don't Fear) The Reaper›", "(play ‹Hello (Live)›)", "(‹jazz›)"]),
        (
            ["play ‹Help!›", "play ‹Yesterday›"],
            ["play ‹Yesterday›!", "‹Girl›!", "‹help!›.", "‹Help›"],
        ),
        (["ask ‹Acme Corp.›", "ask ‹Bob›."], ["ask ‹Foo Corp.›, now", "ask ‹Ann›."]),
        (["type ‹B-›", "type ‹A›"], ["type ‹O-›.", "type ‹O›"]),
        (['play "‹Heroes›"', 'play "‹Low›"', 'play ‹12"›'], ['play "‹Fame›"']),
        (["at ‹7›:‹30›"], ["at ‹11›:‹45› pm"]),
        (["5 ‹-› 3", "a ‹?›"], ["8 ‹-› 1?"]),
        (
            [*["طقس ب‹القاهرة›", "طقس ب‹دمشق›"] * 5, *["إلى ‹دبي›", "إلى ‹برلين›"] * 5],
            ["طقس ب‹الرياض›", "طقس ب‹بيروت›", "إلى ‹بيروت›", "طقس ‹برلين›", "إلى ب‹دمشق›"],
        ),
        (
            ["‹서울›로 가", "‹부산›으로 가", "‹종로› 가"],
            ["‹인천›으로 가", "‹대구›로 가", "‹종로›로 가", "‹종로›"],
        ),
        (["play ‹song›s", *["play ‹jazz›"] * 50], ["play ‹blues›"]),
    ],
)
def test_edges_carry_over_to_other_values(training, unseen):
    model = Perfect(list(map(row, training)))
    for example in map(row, unseen):
        assert ranges(model.answer(example)) == ranges(example.slots), example.text


def test_a_learned_sign_leaves_punctuation_alone():
    normaliser = Normaliser().fitted([row("5 ‹-› 3"), row("type ‹?›")])
    assert normaliser.forms("Hip-hop?") == ["hip", "hop"]


def test_a_note_is_never_part_of_a_slot():
    model = Perfect([row("play ‹jazz›")])
    for text, values in {
        "jazz [Applause]": ["jazz"],
        "(coughs) hard ♪ rock": ["hard", "rock"],
        "<unk> <unk>": [],
    }.items():
        spans = [(0, len(model.normaliser.words(text)))]
        assert [slot.value for slot in model.decode(text, spans)] == values


def test_a_sign_keeps_values_from_each_other_s_synonyms():
    synonyms = {"F": "fa", "B": "b positive", "A-": "a negative", "Help!": "song", "Help": "aid"}
    synonyms |= {"Hello (Live)": "live"}
    model = Perfect([row("‹B-›"), row("‹Help!›")], synonyms=synonyms)
    wanted = {
        "F#": None,
        "f": "fa",
        "B-": None,
        "A": None,
        "a-": "a negative",
        "hello live": "live",
    }
    for text, resolved in (wanted | {"Help!": "song", "help": "aid", "hélp": None}).items():
        assert model.answer(row(f"‹{text}›"))[0].resolved == resolved, text


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("gold", "answer", "is_right"),
    [
        ("learn ‹F#›", "learn ‹F›#", False),
        ("learn ‹F#›", "learn ‹F#›", True),
        ("play ‹Hello (Live)›", "play ‹Hello (Live›)", False),
        ("ب‹القاهرة›", "‹بالقاهرة›", False),
        ("play ‹jazz›.", "play ‹jazz.›", True),
        ("5 ‹-› 3", "5 ‹-› 3", True),
        # On a hypothesis.
        ("learn ‹F#›", "Learn ‹F›", False),
        ("play ‹Hello (Live)›", "play ‹hello live›", True),
        ("طقس ب‹القاهرة›", "جو ‹بالقاهرة›", False),
        ("طقس ب‹القاهرة›", "جو ب‹القاهرة›", True),
    ],
)
def test_scores_tell_values_apart(gold, answer, is_right, version):
    gold, answer = row(gold), row(answer)
    slots = tuple(PredictedSlot(a, b, "x", answer.text[a:b], 1.0) for a, b, *_ in answer.slots)
    given = Answer(Prediction(answer.text, slots=slots), has_intents=False)
    ratios = SluScorer(Normaliser("en", version)).tally([gold], [given]).ratios
    assert ratios == dict.fromkeys(["slot_f1", "slot_value_f1", "frame_accuracy"], is_right)


FRAGMENTS = [*"aFbİΣß 7 0.,!-'$#*()[]\"楽بل로👍\u0301\u200b½ﬁ", "[Music]", "(Live)", "7:30", "dont"]
PIECES = st.lists(st.sampled_from(FRAGMENTS), max_size=5).map("".join) | st.text(max_size=5)
LANGUAGES = st.sampled_from(["en", "ar", "tr"])


@SEEDED
@given(PIECES, PIECES, PIECES, LANGUAGES)
def test_any_annotated_span_survives_tagging(before, value, after, language):
    text, start, end = before + value + after, len(before), len(before + value)
    example = Example(text, slots=(Slot(start, end, "x"),))
    model = Perfect([example], language)
    words = model.normaliser.words(text)
    own = words[slice(*word_range(words, start, end))]
    assume(own)
    inner = slice(own[0].start, own[-1].end)
    assume(model.normaliser.without_notes(text)[inner] == text[inner])
    assert ranges(model.gold(text)) == [(start, end)]


@SEEDED
@given(PIECES, PIECES, PIECES, LANGUAGES, st.randoms())
def test_any_tags_give_ordered_pieces_of_the_text(before, value, after, language, rng):
    text = before + value + after
    model = Perfect([Example(text, slots=(Slot(len(before), len(before + value), "x"),))], language)
    text += " " + text[::-1] + value
    tags = rng.choices(bio_tags(["x"]), k=len(model.normaliser.words(text)))
    slots = model.decode(text, tags_to_spans(tags))
    assert all(slot.value and text[slot.start : slot.end] == slot.value for slot in slots)
    assert all(a.end <= b.start for a, b in itertools.pairwise(slots))
