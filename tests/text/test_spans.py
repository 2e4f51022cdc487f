import random
from itertools import product

import pytest
from seqeval.metrics.sequence_labeling import get_entities

from jaxslu.text import Normaliser, Span, spans_to_tags, tags_to_spans, word_range

TAGS = ["O", *(f"{prefix}-{name}" for prefix in "BIES" for name in ("city", "to-city"))]


def test_spans_agree_with_seqeval_and_survive_bio():
    rng = random.Random(0)
    for _ in range(2000):
        tags = rng.choices(TAGS, k=rng.randrange(8))
        spans = tags_to_spans(tags)
        assert spans == [Span(first, last + 1, name) for name, first, last in get_entities(tags)]
        assert tags_to_spans(spans_to_tags(spans, len(tags))) == spans


def test_inside_opens_a_span_as_in_conlleval():
    assert tags_to_spans(["I-city", "I-city"]) == [Span(0, 2, "city")]


def test_none_is_outside():
    assert tags_to_spans(["B-a", None, "I-a"]) == [Span(0, 1, "a"), Span(2, 3, "a")]


@pytest.mark.parametrize("tag", ["city", "B-", "", "X-city"])
def test_a_malformed_tag_is_refused(tag):
    with pytest.raises(ValueError, match="not a tag"):
        tags_to_spans([tag])


def test_neighbouring_spans_stay_apart():
    spans = [Span(0, 2, "a"), Span(2, 3, "a"), Span(4, 4, "b")]
    assert spans_to_tags(spans, 4) == ["B-a", "I-a", "B-a", "O"]


def test_word_range_holds_exactly_the_overlapping_words():
    text = " at 7:30pm, Bob's ½ ! "
    words = Normaliser().words(text)
    for start, end in product(range(len(text) + 1), repeat=2):
        touched = [i for i, w in enumerate(words) if max(start, w.start) < min(end, w.end)]
        first, last = word_range(words, start, end)
        assert first <= last
        assert list(range(first, last)) == touched
