"""One split rule for every task: no test row reaches training, however the data is named."""

import json
import logging
import random

import pytest

from jaxslu import registry
from jaxslu.config import DataConfig
from jaxslu.errors import UserError
from jaxslu.experiments.config_file import load_config
from jaxslu.tasks import cache
from tests.conftest import load_splits, reader_of

pytestmark = pytest.mark.parametrize("task", registry.BUILT_IN)

SIZES = {"train": 10, "dev": 3, "test": 3}
NAMINGS = [
    ("train.jsonl", "dev.jsonl", "test.jsonl"),
    ("training_data.jsonl", "validation_data.jsonl", "test_data.jsonl"),
    ("atis.jsonl", "atis_dev.jsonl", "ATIS_Test.jsonl"),
    ("train-00000-of-00001.jsonl", "val-00000-of-00001.jsonl", "test-00000-of-00001.jsonl"),
    ("train_annotated.json", "dev_revised.json", "test_revised.json"),
    ("eng.train.jsonl", "eng.testa.jsonl", "eng.testb.jsonl"),
    ("train/contest.jsonl", "valid/a.jsonl", "test/train.jsonl"),
]


def rows_of(task, split, count=None, /, **keys):
    """Each row's text starts with the name of the split that it is meant for."""
    labels = {
        "slu": {"intent": "say"},
        "extraction": {"entities": [{"type": "X", "mentions": [{"start": 0, "end": 3}]}]},
    }
    texts = (f"{split} row, number {'x' * (n + 1)}." for n in range(count or SIZES[split]))
    return [{"text": text, **labels.get(task, {}), **keys} for text in texts]


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def config(**paths):
    return DataConfig(dev_share=0.2, **{split: str(path) for split, path in paths.items()})


def load(task, **paths):
    return load_splits(config(**paths), task)


def meant(rows):
    return [row.text.split()[0] for row in rows]


@pytest.fixture
def folder(tmp_path, task):
    for split in SIZES:
        write(tmp_path / "data" / f"{split}.jsonl", rows_of(task, split))
    return tmp_path / "data"


@pytest.fixture
def said(caplog, monkeypatch):
    log = logging.getLogger("jaxslu")
    monkeypatch.setattr(log, "handlers", [caplog.handler])
    monkeypatch.setattr(log, "propagate", False)
    caplog.set_level(logging.INFO, "jaxslu")
    return caplog


@pytest.mark.parametrize("seed", range(40))
def test_no_test_row_reaches_training(tmp_path, task, seed):
    draw = random.Random(seed)
    folder = tmp_path / draw.choice(["data", "test/data", "train", "dev [1]"])
    names = dict(zip(SIZES, draw.choice(NAMINGS), strict=True))
    paths = {"train": draw.choice([folder, f"{folder}/", f"{folder}/../{folder.name}"])}
    if "[" not in folder.name and draw.random() < 0.4:
        paths["train"] = draw.choice([f"{folder}/**/*.json*", f"{folder}/*"])
    write(folder / names["train"], rows_of(task, "train"))
    for split in ("dev", "test") if draw.random() < 0.7 else ("test",):
        rows, file = rows_of(task, split), folder / f"other{len(paths)}.jsonl"
        match draw.choice(["name", "key", "mislabelled", "named", "symlink", "hardlink", "suffix"]):
            case "name":
                write(folder / names[split], rows)
            case "key":
                write(folder / names["train"], rows_of(task, split, Split=split.upper()))
            case "mislabelled":  # Some exports call every row a training row.
                write(folder / names[split], rows_of(task, split, split="train"))
            case "named":
                paths[split] = write(file, rows)
            case "symlink":
                paths[split] = write(tmp_path / "away" / file.name, rows)
                file.symlink_to(paths[split])
            case "hardlink":
                paths[split] = tmp_path / file.name
                paths[split].hardlink_to(write(file, rows))
            case "suffix":
                write(folder / names[split], rows)
                paths[split] = f"{folder}:{split}"
    train, dev, test, *_ = load(task, **paths)
    assert meant(test) == ["test"] * 3
    assert dev and "test" not in meant(dev)
    assert len(train) >= 7 and not any(
        word in row.text for row in train for word in ("dev", "test")
    )


def test_a_folder_gives_its_three_splits(task, folder):
    parts = load(task, train=folder)[:3]
    assert list(map(meant, parts)) == [[split] * size for split, size in SIZES.items()]


def test_a_folders_test_rows_stay_apart_when_others_replace_them(task, folder):
    (folder / "more.jsonl").symlink_to(folder / "test.jsonl")
    train, dev, test, *_ = load(task, train=folder, test=folder / "dev.jsonl")
    assert meant(test) == ["dev"] * 3
    assert not any(word in row.text for row in train + dev for word in ("dev", "test"))


@pytest.mark.parametrize("split", ["dev", "test"])
def test_one_file_cannot_be_trained_and_scored_on(task, folder, split):
    with pytest.raises(UserError, match="never trained on"):
        load(task, train=folder / "train.jsonl", **{split: folder / "train.jsonl"})


def test_marked_test_rows_are_trained_on_only_on_request(task, tmp_path):
    path = write(tmp_path / "a.jsonl", rows_of(task, "test", 10, split="test"))
    with pytest.raises(UserError, match="add :all"):
        load(task, train=path)
    assert len(load(task, train=f"{path}:all").train) >= 8


def test_a_doubtful_name_is_refused_until_it_is_named(task, tmp_path):
    write(tmp_path / "rows.jsonl", rows_of(task, "train"))
    test = write(tmp_path / "customer_test.jsonl", rows_of(task, "test"))
    with pytest.raises(UserError, match="leaves open whether it holds test rows"):
        load(task, train=tmp_path)
    assert meant(load(task, train=tmp_path, test=test).test) == ["test"] * 3


def test_held_out_rows_take_their_whole_group(task, tmp_path):
    rows = [row | {"group": f"g{n % 5}"} for n, row in enumerate(rows_of(task, "train", 20))]
    train, dev, *_ = load(task, train=write(tmp_path / "a.jsonl", rows))
    assert dev and len(train + dev) == 20
    assert not {row.group for row in train} & {row.group for row in dev}


def test_training_counts_the_test_rows_that_it_has_seen(task, folder, said):
    load(task, train=folder)
    assert "0 of 3 test rows also occur among the training rows." in said.messages
    copies = [row | {"text": row["text"].upper()} for row in rows_of(task, "train", 2)]
    write(folder / "test.jsonl", copies)
    load(task, train=folder)
    assert "2 of 5 test rows also occur among the training rows" in said.text


def test_only_the_test_split_is_scored(task, folder):
    scored = reader_of(config(), task).scored
    assert meant(scored(str(folder))) == ["test"] * 3
    assert meant(scored(f"{folder}:dev")) == meant(scored(f"{folder}/dev.jsonl")) == ["dev"] * 3
    assert len(scored(f"{folder}:all")) == 16
    (folder / "test.jsonl").unlink()
    with pytest.raises(UserError, match=r"train and dev rows, but no test rows.*data:dev"):
        scored(str(folder))


def test_the_fingerprint_follows_names_and_links(task, folder):
    seen = set()

    def is_new(path=folder):
        found = reader_of(config(train=path), task).fingerprint()
        return found not in seen and not seen.add(found)

    assert is_new() and not is_new()
    assert is_new(f"{folder}:all")
    write(folder / "a.json", rows_of(task, "test"))
    assert is_new()
    (folder / "a.json").rename(folder / "a.meta.json")
    assert is_new()
    (folder / "a.meta.json").unlink()
    (folder / "a.meta.json").symlink_to("test.jsonl")
    assert is_new()
    assert not is_new(folder.rename(folder.with_name("moved")))


def test_a_cached_run_repeats_the_warnings(task, folder, said):
    write(folder / "test.jsonl", rows_of(task, "train", 1, colour="red"))
    name = "default" if task == "slu" else task
    settings = load_config(name, [f"--config.data.train={folder}", "--config.loss.recipe=baseline"])
    runs = []
    for _ in range(2):
        cache._told.clear()  # As in a new process.
        said.clear()
        registry.find(task).learner(settings)
        runs.append([r.message for r in said.records if r.levelno == logging.WARNING])
    assert runs[0] == runs[1]
    assert "'colour'" in str(runs[1]) and "1 of 4 test rows" in str(runs[1])


def answers(task, rows):
    return [row | {"punctuated": row["text"]} for row in rows] if task == "punctuation" else rows


@pytest.mark.parametrize("change", ["shuffled", "swapped", "misheard and shifted"])
def test_misaligned_predictions_are_refused(task, tmp_path, jaxslu_command, change):
    draw = random.Random(0)
    words = [a + b for a in ("ba", "ko", "mu", "ti") for b in ("la", "ren", "sh")]
    rows = [
        row | {"text": " ".join(draw.sample(words, 6)) + "."} for row in rows_of(task, "test", 60)
    ]
    given = [row | {"text": row["text"] + " so"} for row in rows] if "misheard" in change else rows
    data = f"--data={write(tmp_path / 'a.jsonl', rows)}"
    right = write(tmp_path / "right.jsonl", answers(task, given))
    assert "100.0" in jaxslu_command("evaluate", data, f"--predictions={right}")
    order = {
        "shuffled": draw.sample(range(60), 60),
        "swapped": [*range(30), 31, 30, *range(32, 60)],
    }.get(change, [*range(1, 60), 0])
    wrong = write(tmp_path / "wrong.jsonl", answers(task, [given[at] for at in order]))
    assert "misaligned" in jaxslu_command("evaluate", data, f"--predictions={wrong}", fails=True)


def test_evaluate_scores_a_folders_test_split(task, folder, tmp_path, jaxslu_command):
    given = write(tmp_path / "given.jsonl", answers(task, rows_of(task, "test")))
    flags = f"--data={folder}", f"--predictions={given}", "--json"
    scores = json.loads(jaxslu_command("evaluate", *flags))
    assert (scores.get("documents") or scores["transcript"]["rows"]) == 3
