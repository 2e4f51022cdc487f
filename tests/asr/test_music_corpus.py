import re
import shutil

import pytest

from jaxslu.data import read_examples
from jaxslu.text import wer
from tools.music_corpus.__main__ import with_hypotheses
from tools.music_corpus.grammar import read_grammar
from tools.music_corpus.splits import SIZES, Corpus


@pytest.fixture(scope="module")
def shipped():
    return {split: read_examples(f"music:{split}") for split in SIZES}


@pytest.fixture(scope="module")
def corpus():
    return Corpus(read_grammar())


def values(rows):
    return [(slot.type, row.text[slot.start : slot.end]) for row in rows for slot in row.slots]


def test_the_generator_gives_the_shipped_rows(shipped, corpus):
    for split, rows in shipped.items():
        assert [row._replace(asr=(), source="") for row in rows] == corpus.rows[split]


def test_every_text_is_plain_and_occurs_once(shipped):
    texts = [row.text for rows in shipped.values() for row in rows]
    assert len(set(texts)) == len(texts) == 4900
    assert all(re.fullmatch(r"[a-z']+( [a-z']+){0,15}", text) for text in texts)


@pytest.mark.parametrize("split", ["dev", "test"])
def test_held_out_rows_bring_new_phrasings_and_values_but_no_new_labels(corpus, split):
    train, rows = corpus.rows["train"], corpus.rows[split]
    phrasings, known = {corpus.phrasing_of[row.id] for row in train}, set(values(train))
    assert sum(corpus.phrasing_of[row.id] not in phrasings for row in rows) > len(rows) / 5
    assert sum(value not in known for value in values(rows)) > len(values(rows)) / 5
    assert {row.intent for row in rows} == {row.intent for row in train}
    assert {kind for kind, _ in values(rows)} == {kind for kind, _ in known}


def test_every_row_has_distinct_hypotheses_with_real_errors(shipped):
    for rows in shipped.values():
        assert all(1 <= len(set(row.asr)) == len(row.asr) <= 5 for row in rows)
        assert 0.2 < wer([r.text.split() for r in rows], [r.asr[0].split() for r in rows]) < 0.3


@pytest.mark.skipif(not shutil.which("flite"), reason="needs flite")
def test_the_round_trip_gives_the_shipped_hypotheses(shipped, tmp_path):
    pytest.importorskip("pocketsphinx")
    pytest.importorskip("soundfile")
    rows = shipped["dev"][:8]
    again = with_hypotheses(rows, tmp_path / "journal", workers=1)
    # Another build of flite or pocketsphinx may round differently.
    assert sum(new.asr[0] == old.asr[0] for new, old in zip(again, rows, strict=True)) >= 6
