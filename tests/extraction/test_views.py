"""From documents and their hypotheses to what training shows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxslu.asr.policy import Hearing
from jaxslu.config import AsrConfig
from jaxslu.data.documents import Document, Entity, Mention
from jaxslu.data.splits import Parts
from jaxslu.extraction.hearing import heard_views
from jaxslu.extraction.spec import Label
from jaxslu.extraction.tokens import spoken_tokens, written_tokens
from jaxslu.extraction.views import ENTITY, annotated, continues, misheard, punctuated
from jaxslu.extraction.windows import BLOCK_MENTIONS, blocks, windows
from jaxslu.text import Normaliser

pytestmark = pytest.mark.filterwarnings("error::FutureWarning", "error::DeprecationWarning")
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
LABELS = {Label(name, "NAM", "SPC"): number for number, name in enumerate(["PER", "LOC"])}
TEXT = "So Mary Smith went to Paris, Texas, today."
MARY = Document(TEXT, (Entity("PER", (Mention(3, 13),)), Entity("LOC", (Mention(22, 34),))))
SAID = annotated(MARY, Normaliser().words(TEXT), LABELS)


def tags(view):
    return "".join("OPpLl?"[tag] for tag in view.tags)


def mentions(view):
    return [" ".join(view.forms[start:end]) for start, end, _, _ in view.mentions]


def test_marks_are_tokens_inside_a_mention_but_never_at_its_edge():
    with_comma = MARY._replace(entities=(Entity("LOC", (Mention(22, 35),)),))
    view = annotated(with_comma, spoken_tokens(TEXT, Normaliser()), LABELS)
    assert (tags(view), mentions(view)) == ("OOOOOLllOOO", ["paris , texas"])


def test_written_tokens_keep_case_and_combining_marks():
    text = "Zoe\u0308's U.S. 東京\r\n🎵"
    tokens = written_tokens(text)
    assert " ".join(token.form for token in tokens) == "Zoe\u0308 ' s U . S . 東 京 🎵"
    assert all(text[start:end] == form for form, start, end in tokens)


def test_the_longer_of_two_overlapping_mentions_is_learned():
    nested = MARY._replace(entities=(Entity("PER", (Mention(29, 34),)), *MARY.entities))
    assert mentions(annotated(nested, written_tokens(TEXT), LABELS))[1:] == ["Paris , Texas"]


@pytest.mark.parametrize(
    ("heard", "rule", "wanted", "paired"),
    [
        ("so mary smith went to paris texas today", "eem", "OPpOOLlO", "mary smith|paris texas"),
        ("so marry smith went to paris texas today", "eem", "O??OOLlO", "marry smith|paris texas"),
        ("so marry smith went to paris texas today", "tem", "O?POOLlO", "marry smith|paris texas"),
        (
            "so marry smith went to paris texas today",
            "plain",
            "OOOOOLlO",
            "marry smith|paris texas",
        ),
        ("joe mary smith kent to paris texas", "eem", "OPpOOLl", "mary smith|paris texas"),
        ("so mary a smith went to today", "eem", "O???OOO", "mary a smith"),
        ("", "eem", "", ""),
    ],
)
def test_pseudo_labels(heard, rule, wanted, paired):
    view = misheard(SAID, heard.split(), rule)
    assert (tags(view), "|".join(mentions(view))) == (wanted, paired)


def test_a_name_garbled_beyond_recognition_leaves_its_entity():
    view = misheard(SAID, ["so", "marry", "smith", "went", "to", "pair", "exits", "today"], "eem")
    assert mentions(view) == ["marry smith", "pair exits"]
    assert view.mentions[0, ENTITY] == 0
    assert view.mentions[1, ENTITY] not in range(len(MARY.entities))


@quick
@given(st.data(), st.sampled_from(["eem", "tem", "plain"]))
def test_any_hypothesis_leaves_a_legal_path_and_mentions_in_order(data, rule):
    words = data.draw(st.lists(st.sampled_from([*SAID.forms, "uh"]), max_size=12))
    marks = [data.draw(st.sampled_from(["", ",", "."])) for _ in words]
    view = punctuated(misheard(SAID, words, rule), marks)
    for at in np.flatnonzero(continues(view.tags)):
        assert at > 0
        assert view.tags[at - 1] in (-1, view.tags[at], view.tags[at] - 1)
    edges = view.mentions[:, :2].ravel().tolist()
    assert edges == sorted(edges)
    assert all(text[0].isalpha() and text[-1].isalpha() for text in mentions(view))


def test_real_hypotheses_are_shown_under_varied_punctuation():
    asr = AsrConfig(variants=40)
    heard = MARY._replace(asr=("so marry smith went to paris texas today",))
    views = heard_views(
        heard, Hearing(Parts([heard], [], []), Normaliser(), asr, True), LABELS, "eem"
    )
    assert {" ".join(filter(str.isalpha, view.forms)) for view in views} == set(heard.asr)
    marks = {"".join(form for form in view.forms if not form.isalpha()) for view in views}
    assert marks >= {"", ".", ",,."}


@quick
@given(st.lists(st.integers(1, 16), max_size=120), st.integers(30, 200))
def test_windows_keep_each_token_once(sizes, room):
    sizes, kept = np.array(sizes, int), []
    for window in windows(sizes, room):
        assert sizes[window.read].sum() <= room
        kept += range(len(sizes))[window.read][window.kept]
    assert kept == list(range(len(sizes)))


@quick
@given(st.lists(st.sampled_from([1, 1, 1, 2, 5, 150]), max_size=400), st.integers(32, 200))
def test_blocks_hold_every_near_pair_at_a_bounded_cost(steps, reach):
    edges = np.cumsum(steps[: len(steps) // 2 * 2], dtype=int).tolist()
    starts, ends = edges[::2], edges[1::2]
    found = list(blocks(starts, ends, reach))
    for block in found:
        assert len(block) <= BLOCK_MENTIONS
        assert len(block) == 1 or ends[block[-1]] - starts[block[0]] <= reach
    for last in range(len(starts)):
        near = [at for at in range(last) if ends[last] - starts[at] <= reach // 2]
        first = max(min([last, *near]), last - BLOCK_MENTIONS // 2)
        assert any(first in block and last in block for block in found)
    assert sum(map(len, found)) <= 3 * len(starts)
