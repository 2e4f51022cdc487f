import collections
import random
import shutil

import pytest

from jaxslu.data import Example, holdout, read_examples
from jaxslu.data.holdout import group_of
from jaxslu.errors import UserError
from jaxslu.text import Normaliser
from tests.conftest import load_splits, reader_of

ENGLISH = Normaliser(language="en")


def rows(**counts):
    return [Example(f"{name} w{n}", name) for name, count in counts.items() for n in range(count)]


def test_hold_out_is_balanced_and_ignores_row_order():
    examples = rows(a=300, b=100, c=10, d=1)
    train, dev = holdout.hold_out(examples, 0.1, ENGLISH)
    assert collections.Counter(e.intent for e in dev) == {"a": 30, "b": 10, "c": 1}
    assert sorted(train + dev) == sorted(examples)
    assert set(holdout.hold_out(examples[::-1], 0.1, ENGLISH)[1]) == set(dev)


@pytest.mark.parametrize("seed", range(20))
def test_hold_out_splits_no_group_and_empties_no_intent(seed):
    draw = random.Random(seed)
    examples = [
        Example(
            draw.choice(["Play {}!", "play {}"]).format(draw.randrange(15)),
            draw.choice("aaaaaaaabcd"),
            group=draw.choice([None, None, "g", "h"]),
        )
        for _ in range(30)
    ]
    train, dev = holdout.hold_out(examples, 0.8, ENGLISH)
    assert not {group_of(e, ENGLISH) for e in train} & {group_of(e, ENGLISH) for e in dev}
    assert {e.intent for e in train} == {e.intent for e in examples}


def test_hold_out_has_a_ceiling_and_a_floor(monkeypatch):
    monkeypatch.setattr(holdout, "MAX_DEV_ROWS", 7)
    assert len(holdout.hold_out(rows(a=100) * 2, 0.5, ENGLISH)[1]) == 6
    assert len(holdout.hold_out(rows(a=2), 0.1, ENGLISH)[1]) == 1
    with pytest.raises(UserError, match=r"data\.dev"):
        holdout.hold_out(rows(a=1, b=1), 0.1, ENGLISH)


def test_a_lone_training_file_is_split(write, data):
    path = write("a.csv", "text\n" + "".join(f"w{n}\n" for n in range(20)))
    assert [len(part) for part in load_splits(data(train=path))[:3]] == [18, 2, 0]


@pytest.mark.parametrize(
    ("path", "sizes"), [("atis", [2, 1, 3]), ("massive/en-US.jsonl", [2, 1, 1])]
)
def test_a_path_with_several_splits_is_never_trained_on_whole(root, data, path, sizes):
    assert [len(part) for part in load_splits(data(train=str(root / path)))[:3]] == sizes
    assert len(read_examples(f"{root / path}:test")) == sizes[2]


def test_atis_hypotheses_stay_on_their_side_of_the_test_split(root, data):
    train, dev, test, *_ = load_splits(data(name="atis", root=str(root)))
    assert [e.asr for e in train + dev] == [("to roam",), (), ("to burn",)]
    assert [e.asr for e in test] == [("",), ("two rome",), ()]


def test_snips_joins_by_line_number_and_one_split_can_be_replaced(root, data, write):
    mine = write("mine.jsonl", [{"text": "mine"}])
    train, dev, test, *_ = load_splits(data(name="snips", root=str(root), test=mine))
    assert [e.asr[0] for e in train + dev] == ["i'd train 0", "i'd train 1", "i'd dev 0"]
    assert [e.text for e in test] == ["mine"]


def test_massive_has_a_test_row_for_each_recording(root, data):
    train, _, test, *_ = load_splits(data(name="massive", root=str(root), domain="shopping"))
    assert [(e.text, e.slots) for e in train] == [("read my list", ())]
    assert [(e.id, e.asr) for e in test] == [("b", ("what's on <unk>",)), ("a", ("on",))]
    assert len({group_of(e, ENGLISH) for e in test}) == 1


def test_another_locale_gets_no_english_hypotheses(root, data, write):
    mine = write("mine.jsonl", [{"text": "eins"}])
    also = write("also.jsonl", [{"text": "zwei"}])
    settings = data(name="massive", root=str(root), language="de", train=mine, dev=also)
    assert [(e.text, e.asr) for e in load_splits(settings).test] == [("meine liste", ())]


def test_built_in_names_read_the_environment(root, monkeypatch):
    monkeypatch.delenv("JAXSLU_DATA", raising=False)
    assert read_examples("music:dev")[0].intent
    with pytest.raises(UserError, match="JAXSLU_DATA"):
        read_examples("slurp:test")
    monkeypatch.setenv("JAXSLU_DATA", str(root))
    assert len(read_examples("slurp:test")) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "no training data"),
        ({"name": "atiss"}, "choose from music, atis"),
        ({"name": "atis", "domain": "cars"}, "choose all, music"),
        ({"name": "atis", "domain": "music"}, "no row of atis:dev has the domain"),
        ({"name": "slurp"}, "train.jsonl is missing.*download=true"),
        ({"name": "massive", "language": "la"}, "MASSIVE has no"),
        ({"train": "atis:train", "dev_share": 1.0}, "between 0 and 1"),
    ],
)
def test_bad_settings_are_named(root, data, settings, message):
    with pytest.raises(UserError, match=message):
        load_splits(data(root=str(root), **settings))


def test_fingerprint_follows_content_and_settings_but_not_place(root, data, tmp_path):
    copy = shutil.copytree(root, tmp_path / "copy")

    def prints(root, **more):
        named = data(name="atis", root=str(root), **more)
        return reader_of(named).fingerprint(), reader_of(
            data(train=str(root / "atis"), **more)
        ).fingerprint()

    before = prints(root)
    assert prints(copy) == before
    assert not set(prints(root, language="de")) & set(before)
    (copy / "atis_phonemebert/test/en.classification.txt").write_text("a\nb\n")
    assert [a == b for a, b in zip(prints(copy), before, strict=True)] == [False, True]
    (copy / "atis/dev/label").write_text("walk\n")
    assert prints(copy)[1] != before[1]


@pytest.mark.parametrize("is_named", [False, True])
def test_rasas_test_data_is_never_trained_on(write, data, tmp_path, is_named):
    block = "nlu:\n- intent: say\n  examples: |\n"
    write("training_data.yml", block + "".join(f"    - seen {n}\n" for n in range(10)))
    path = write("test_data.yml", block + "    - unseen\n")
    train, dev, test, *_ = load_splits(data(train=str(tmp_path), test=path if is_named else None))
    assert [row.text.split()[0] for row in train + dev + test] == ["seen"] * 10 + ["unseen"]
