import pytest

from jaxslu.data.documents import Document
from jaxslu.errors import DataError
from jaxslu.studies.recognisers import gather
from jaxslu.text import Normaliser

TEXTS = ["the river rose in the night", "nobody sold bread on sunday", "her train left very early"]
ROWS = [Document(text, id=f"d-{at}", source=f"in:{at}") for at, text in enumerate(TEXTS)]


def recognisers(rows, *paths, wers=()):
    kept, found = gather(rows, list(map(str, paths)), wers, Normaliser(), seed=0)
    return {each.name: [each.heard[at] for at in kept] for each in found}


@pytest.mark.parametrize("has_ids", [True, False])
def test_each_voice_of_transcribes_output_is_a_recogniser(tmp_path, write_rows, has_ids):
    heard = [
        {"id": f"{row.id}-{voice}" if has_ids else None, "text": "", "asr": [f"{row.text} {voice}"]}
        for row in ROWS
        for voice in ("slt", "rms")
    ]
    rows = ROWS if has_ids else [row._replace(id=None) for row in ROWS]
    found = recognisers(rows, write_rows(tmp_path / "ours.jsonl", heard))
    assert list(found)[1:] == (["ours slt", "ours rms"] if has_ids else ["ours 1", "ours 2"])
    assert list(found.values())[2] == [f"{text} rms" for text in TEXTS]


def test_only_rows_that_every_recogniser_heard_are_kept(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("jaxslu.cli.log.propagate", True)
    for row in ROWS[:2]:
        (tmp_path / f"{row.id}.txt").write_text(row.text.upper())
    rows = [ROWS[0], *(row._replace(asr=("um",)) for row in ROWS[1:])]
    assert list(recognisers(rows, tmp_path).values()) == [[TEXTS[1]], ["um"], [TEXTS[1].upper()]]
    assert "in:0, in:2" in caplog.text


def test_errors_are_simulated_beside_real_ones_only_on_request(tmp_path):
    (path := tmp_path / "lines.txt").write_text("\n".join(TEXTS))
    assert list(recognisers(ROWS, path)) == ["transcript", "lines"]
    assert recognisers(ROWS, path, wers=[0.5])["simulated 50.0%"] != TEXTS


def test_outputs_of_other_rows_are_refused(tmp_path, write_rows):
    (path := tmp_path / "lines.txt").write_text("\n".join(TEXTS[1:] + TEXTS[:1]))
    with pytest.raises(DataError, match="misaligned"):
        recognisers(ROWS, path)
    with pytest.raises(DataError, match="ids agree"):
        recognisers(ROWS, write_rows(tmp_path / "other.jsonl", [{"id": "x", "text": "hello"}]))


def test_recordings_of_one_name_are_told_apart_by_their_folders(tmp_path):
    rows = [row._replace(id=f"{who}/1.wav") for row, who in zip(ROWS, "abc", strict=True)]
    for row in rows:
        (path := tmp_path / row.id.replace("wav", "txt")).parent.mkdir()
        path.write_text(row.text)
    assert list(recognisers(rows, tmp_path).values()) == [TEXTS, TEXTS]
