import json
import re
from pathlib import Path

import pytest

from jaxslu import convert
from jaxslu.data import read_examples
from tests.conftest import load_splits

TEXTS = ["play some jazz", "turn the lights off", "wake me at noon"]
ROWS = [{"id": f"u{n}", "text": text, "intent": "a"} for n, text in enumerate(TEXTS)]
HEARD = [("play some jas",), ("",), ("wake me at new",)]


@pytest.fixture
def run(tmp_path, capsys):
    """Gives the rows written and the summary, or None and the error."""

    def run(**flags):
        flags = {"output": tmp_path / "out/rows.jsonl"} | flags
        try:
            convert.command.run(convert.main, [f"--{k}={v}" for k, v in flags.items()])
        except SystemExit:
            return None, capsys.readouterr().err
        return read_examples(flags["output"]), capsys.readouterr().out

    return run


def whisper(text):
    return json.dumps({"text": f" {text}", "segments": [{"id": 0, "text": f" {text}"}]})


def whisper_cpp(text):
    """With `-ml 1`, a segment may be part of a word."""
    pieces = [f" {text[:2]}", text[2:]] if text else []
    offsets = {"from": 0, "to": 1000}
    rows = [{"offsets": offsets, "text": piece} for piece in pieces]
    return json.dumps({"result": {"language": "en"}, "transcription": rows}, indent="\t")


def nemo(n):
    return {"audio_filepath": f"/a/u{n}.wav", "text": TEXTS[n], "pred_text": HEARD[n][0], "wer": 0}


def segments(header, row, n):
    return "\n".join([header, *map(row.format, HEARD[n][0].split())])


@pytest.mark.parametrize(
    "files",
    [
        {"hyp.txt": "play some jas\n\nwake me at new\n\n"},
        {"text": "u2 wake me at new\nu1\n\nu0\tplay some jas\n"},
        {"hyp.txt": "\ufeffu2 wake me at new\r\nu1 \r\nu0 play some jas"},
        {"hyp.txt": "u2: wake me at new\nu1:\nu0: play some jas"},
        {"hyp.txt": "u2|wake me at new\nu1|\nu0|play some jas"},
        {"a.hyp": "wake me at new (u2)\n (u1)\nplay some jas (u0)\n"},
        {"a.csv": "file,text,asr\nu2.wav,x,wake me at new\nu1.wav,x,\nu0.wav,x,play some jas"},
        {"a.jsonl": [{"file": f"x/u{n}.flac", "text": HEARD[n][0]} for n in (2, 0, 1)]},
        {"u0.txt": "play\nsome jas\n", "u1.txt": "", "u2.wav.txt": "wake me at new"},
        {"u0.txt": "Play some\njas."} | {f"u{n}.json": whisper(HEARD[n][0]) for n in range(3)},
        {"nemo.json": [nemo(n) for n in (2, 0, 1)]},
        {f"u{n}.json": whisper(HEARD[n][0]).replace('"id": 0', '"p": NaN') for n in range(3)},
        {f"u{n}.wav.json": whisper_cpp(HEARD[n][0]) for n in range(3)},
        {f"u{n}.tsv": segments("A title\nstart\tend\ttext", "0\t9\t{}", n) for n in range(3)},
        {f"u{n}.wav.csv": segments("start,end,speaker,text", '0,9,1," {}"', n) for n in range(3)},
        {f"u{n}.jsonl": segments("", '{{"id": 0, "seek": 0, "text": " {}"}}', n) for n in (0, 2)}
        | {"u1.txt": ""},
    ],
)
def test_every_kind_of_output_joins_alike(write, run, tmp_path, files):
    for name, content in files.items():
        write(f"asr/{name}", content)
    rows, summary = run(input=write("a.jsonl", ROWS), asr=tmp_path / "asr")
    assert [(row.id, row.asr) for row in rows] == list(zip(["u0", "u1", "u2"], HEARD, strict=True))
    assert "3 on 3 rows, 1 empty; WER of the first 54.5%" in summary


def test_amazon_alternatives_join_rank_by_rank_and_the_partnerless_are_shown(write, run, tmp_path):
    segments = [["play some", "lay some", "pay some"], ["jazz", "jas"]]
    results = {"segments": [{"alternatives": [{"transcript": t} for t in s]} for s in segments]}
    write("asr/u0.json", json.dumps({"results": results}, indent=1))
    write("asr/u9.json", json.dumps({"results": {"transcripts": [{"transcript": "hello"}]}}))
    rows, summary = run(input=write("a.jsonl", ROWS), asr=tmp_path / "asr/*.json")
    assert [row.asr for row in rows] == [
        ("play some jazz", "lay some jas", "pay some jazz"),
        (),
        (),
    ]
    assert f"rows without a recording: 2 ({tmp_path}/a.jsonl:2, " in summary
    assert f"recordings without a row: 1 ({tmp_path}/asr/u9.json" in summary


def test_a_table_gives_a_row_for_each_recording(write, run):
    rows, _ = run(
        input=write("a.csv", "text\nplay some [genre : jazz]\nstop\n"),
        asr=write("text", "a play some jas\nb lay some jazz\n"),
        recordings=write(
            "t.tsv", "transcript\tfile\nPlay some jazz.\ta.wav\nplay some jazz\tb.wav"
        ),
    )
    assert [(row.id, row.asr) for row in rows] == [
        ("a", ("play some jas",)),
        ("b", ("lay some jazz",)),
        (None, ()),
    ]
    assert rows[0].slots == rows[1].slots == ((10, 14, "genre", None),)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "play some jazz\nwake me at noon\n", "2 hypotheses for 3 rows"),
        ("a.txt", "\n".join(TEXTS[1:] + TEXTS[:1]), "misaligned"),
        ("a.txt", "good morning\nwhat a day\nnothing alike\n", "misaligned"),
        ("text", "x1 play some jazz\n", "no recording belongs to a row"),
        ("text", "u0 play\nu0 lay\n", "'u0' is also at"),
        ("a.trn", "play (u0)\nstop\n", "a.trn:2: the line has no id"),
        ("a.ctm.txt", "u0 A 0.05 0.24 play\nu0 A 1.02 0.29 jazz\n", "timed text"),
        ("u0.tsv", "start\tend\n0\t9\n", "u0.tsv:1: columns, but no header"),
        ("a.tsv", "u0\tplay some jazz\tplay some jas\n", "a.tsv:1: columns, but no header"),
        ("a.jsonl.txt", '{"asr": "play"}\n{"text": "stop"}', ':2: found no hypothesis under "asr"'),
        ("b.jsonl", [row | {"guess": "lay"} for row in ROWS], "these are the transcripts"),
        ("u0.tsv", "", "the file is empty"),
        ("u0.json", '{"results": {}}', "not an Amazon Transcribe result"),
    ],
)
def test_a_wrong_join_is_refused_and_writes_nothing(write, run, tmp_path, name, content, message):
    assert message in run(input=write("a.jsonl", ROWS), asr=write(name, content))[1]
    assert not (tmp_path / "out").exists()


def test_a_shift_in_one_part_is_refused_but_a_poor_recogniser_is_not(write, run):
    texts = [
        f"a{n} b{n} c{n} d{n}".translate(str.maketrans("0123456789", "ghijklmnop"))
        for n in range(300)
    ]
    rows = write("a.jsonl", [{"text": text} for text in texts])
    shifted = [*texts[:200], *texts[201:250], "extra", *texts[250:]]
    assert (
        "hyp.txt:201: the join is misaligned"
        in run(input=rows, asr=write("hyp.txt", "\n".join(shifted)))[1]
    )
    poor = "".join(f"{text.split()[0]} uh uh uh\n" for text in texts)
    assert "WER of the first 75.0%" in run(input=rows, asr=write("hyp.txt", poor))[1]


def test_a_shift_shows_even_among_rows_that_are_much_alike(write, run):
    texts = [f"please play some {genre} now" for genre in ("jazz", "pop", "rock", "soul", "funk")]
    rows = write("a.jsonl", [{"text": text} for text in texts])
    assert "misaligned" in run(input=rows, asr=write("a.txt", "\n".join(texts[1:] + texts[:1])))[1]


def test_synonyms_survive_into_training(write, run, data, tmp_path):
    names = "".join(f"    - name {n}\n" for n in range(1500))
    rasa = write(
        "nlu.yml",
        "nlu:\n- intent: fly\n  examples: |\n    - to [LA](city:los angeles)\n    - home\n"
        f"- synonym: rome\n  examples: |\n{names}",
    )
    run(input=rasa)
    expected = {"city": {f"name {n}": "rome" for n in range(1500)} | {"LA": "los angeles"}}
    for path in rasa, str(tmp_path / "out/rows.jsonl"):
        assert load_splits(data(train=path)).synonyms == expected


def test_splits_survive_and_shared_rows_are_counted(run, root, tmp_path):
    _, summary = run(input=root / "atis")
    assert "rows: 6 (train 2, dev 1, test 3)\nintents: 1 (fly 6)\nslot types: 1 (city 6)" in summary
    assert "test rows also in train: 3" in summary
    assert len(read_examples(f"{tmp_path}/out/rows.jsonl:test")) == 3


def test_what_cannot_be_represented_is_reported(write, run):
    slots = [{"start": 5, "end": 9, "type": "b"}, {"start": 0, "end": 9, "type": "a"}]
    path = write("a.jsonl", [{"text": "play jazz", "slots": slots}])
    rows, summary = run(input=path)
    assert rows[0].slots == ((0, 9, "a", None),)
    assert f"left out: the slot 'b' overlaps the slot 'a': {path}:1" in summary


def test_an_input_is_never_overwritten(write, run):
    path = write("a.jsonl", ROWS)
    assert "would overwrite the input" in run(input=path, output=path)[1]
    heard = write("asr/hyp.jsonl", [{"id": "u0", "text": "play some jas"}])
    before = Path(heard).read_bytes()
    assert "would overwrite the input" in run(input=path, asr=Path(heard).parent, output=heard)[1]
    assert Path(heard).read_bytes() == before


def test_trn_references_take_the_first_choice(write, run):
    rows, _ = run(input=write("a.ref", ";; note\n{ @ / um } play { jazz / jas } (u1)\n"))
    assert [(row.id, row.text) for row in rows] == [("u1", "play jazz")]


def test_keys_of_a_recogniser_that_are_not_read_are_named(write, run):
    _, summary = run(input=write("a.jsonl", ROWS), asr=write("m.json", list(map(nemo, range(3)))))
    assert "left out: the key 'wer'" in summary
    assert "audio_filepath" not in summary


def test_two_forms_of_a_recording_that_differ_are_refused(write, run, tmp_path):
    write("asr/u0.json", whisper("play some jas"))
    write("asr/u0.txt", "play some jazz")
    assert (
        "differ from those of u0.json" in run(input=write("a.jsonl", ROWS), asr=tmp_path / "asr")[1]
    )


@pytest.mark.parametrize(
    ("ids", "files", "heard"),
    [
        (["anna/001.wav", "bob/001.wav"], ["anna/001"], [True, False]),
        (["anna/001.wav", "bob/001.wav"], ["anna/001", "bob/001"], [True, True]),
        (["anna/001", "bob/001"], ["bob/001.wav", "carl/001"], [False, True]),
        (["c:\\anna\\wav\\1.wav", "c:\\bob\\wav\\1.wav"], ["bob/out/1"], [False, True]),
        (["anna/001.wav", "anna/002.wav"], ["anna/001", "bob/002"], [True, False]),
        (["anna/001.wav", "bob/002.wav"], ["001", "002"], [True, True]),
        (["anna/001.wav", "bob/001.wav"], ["001"], "fits two rows"),
    ],
)
def test_folders_tell_recordings_apart(write, run, tmp_path, ids, files, heard):
    for file in files:
        write(f"asr/{file}.json", whisper("play"))
    path = write("a.jsonl", [{"id": key, "text": "play"} for key in ids])
    rows, summary = run(input=path, asr=tmp_path / "asr")
    assert heard in summary if rows is None else [bool(row.asr) for row in rows] == heard


@pytest.mark.parametrize(
    ("texts", "lines"),
    [
        (["play jazz"], ["play jazz (coughs)"]),
        (["play jazz", "stop"], ["play jazz (coughs)", "stop (laughs)"]),
        (["play help 1965"], ["play help (1965)"]),
        (["one coffee", "two teas"], ["1 coffee", "2 teas"]),
        (["mp3 player", "r2d2 toy"], ["mp3 player", "r2d2 toy"]),
    ],
)
@pytest.mark.parametrize("ids", [False, True])
def test_words_are_not_taken_for_ids(write, run, texts, lines, ids):
    path = write("a.jsonl", [{"text": t, "id": n if ids else None} for n, t in enumerate(texts, 1)])
    rows, _ = run(input=path, asr=write("hyp.txt", "\n".join(lines)))
    assert [row.asr[0] for row in rows] == lines


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("count", [1, 3])
def test_kaldis_ids_may_be_numbers(write, run, ids, count):
    rows = [{"text": text, "id": n if ids else None} for n, text in enumerate(TEXTS[:count], 1)]
    asr = write("hyp.txt", "".join(f"{n} {text}\n" for n, (text,) in enumerate(HEARD[:count], 1)))
    assert [row.asr for row in run(input=write("a.jsonl", rows), asr=asr)[0]] == HEARD[:count]


def test_a_file_that_is_named_after_a_row_is_all_words(write, run, tmp_path):
    write("asr/1.txt", "2 tickets (coughs)")
    path = write("a.jsonl", [{"id": 1, "text": "to tickets"}, {"id": 2, "text": "stop"}])
    rows, _ = run(input=path, asr=tmp_path / "asr")
    assert [row.asr for row in rows] == [("2 tickets (coughs)",), ()]


def test_quotes_in_whispers_tsv_merge_no_rows(write, run):
    asr = write("u0.tsv", 'start\tend\ttext\n0\t9\t"play some\n9\t20\tjazz"\n')
    assert run(input=write("a.jsonl", ROWS), asr=asr)[0][0].asr == ('"play some jazz"',)


@pytest.mark.parametrize("loop", ["thank you " * 2000, "no " * 600])
def test_a_looping_hypothesis_is_cut_and_named(write, run, loop):
    asr = write("hyp.txt", f"{TEXTS[0]}\n{loop}\n{TEXTS[2]}\n")
    joined = run(input=write("a.jsonl", ROWS), asr=asr)
    own = run(input=write("a.jsonl", [ROWS[0], ROWS[1] | {"asr": [loop, "x"]}]))
    for rows, summary in joined, own:
        assert rows[1].asr[0] == loop[: len(TEXTS[1]) + 400]
        assert re.search(r"left out: the end of a hypothesis .*a\.jsonl:2\n", summary)
