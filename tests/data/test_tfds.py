import json
import socket
import struct
from pathlib import Path

import pytest
import tensorflow_datasets as tfds

from jaxslu.data import read_examples
from jaxslu.errors import UserError
from tests.conftest import load_splits, reader_of

array_record = pytest.importorskip("array_record.python.array_record_module")


class Toy(tfds.core.GeneratorBasedBuilder, skip_registration=True):
    VERSION = tfds.core.Version("1.0.0")

    def _info(self):
        f = tfds.features
        features = {
            "words": f.Sequence(f.Text()),
            "ner": f.Sequence(f.ClassLabel(names=["O", "B-genre"])),
            "label": f.ClassLabel(names=["stop", "play"]),
        }
        return tfds.core.DatasetInfo(
            builder=self, features=f.FeaturesDict(features), disable_shuffling=True
        )

    def _split_generators(self, dl_manager):
        return {"train": self._generate_examples(1), "validation": self._generate_examples(-1)}

    def _generate_examples(self, label):
        yield 0, {"words": ["play", "café"], "ner": [0, 1], "label": label}


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    def refuse(*_):
        pytest.fail("tried to reach the network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))


@pytest.fixture
def toy(tmp_path, offline):
    builder = Toy(data_dir=tmp_path / "tfds", file_format="array_record")
    builder.download_and_prepare(
        download_config=tfds.download.DownloadConfig(try_download_gcs=False)
    )
    return Path(builder.data_dir)


def test_a_prepared_set_is_read_through_a_feature_mapping(toy, data):
    settings = data(train="tfds:toy", features="text=words,tags=ner")
    train, dev, test, *_ = load_splits(settings)
    assert [e[:3] for e in train] == [("play café", "play", ((5, 9, "genre", None),))]
    assert ([e.intent for e in dev], test) == ([None], [])
    assert (
        reader_of(settings).fingerprint()
        != reader_of(data(train="tfds:toy", features="text=words")).fingerprint()
    )
    assert read_examples(f"tfds:{toy},split=dev,text=words")[0].slots is None
    for path, message in [
        ("tfds:toy", "no feature 'text'.*words"),
        ("tfds:toy,text=words,split=test", "one of train, validation"),
        ("tfds:toy,txt=words", "the option 'txt'"),
        ("tfds:space:absent", "not prepared"),
    ]:
        with pytest.raises(UserError, match=message):
            read_examples(path)


def test_tfrecord_files_need_no_tensorflow(toy):
    path = "tfds:toy:1.0.0,split=train,text=words,tags=ner"
    expected = read_examples(path)
    info = json.loads((toy / "dataset_info.json").read_text())
    (toy / "dataset_info.json").write_text(json.dumps(info | {"fileFormat": "tfrecord"}))
    (record,) = array_record.ArrayRecordReader(str(next(toy.glob("*-train.*")))).read_all()
    framed = struct.pack("<QI", len(record), 0) + record + bytes(4)
    shard = toy / "toy-train.tfrecord-00000-of-00001"
    shard.write_bytes(framed)
    assert read_examples(path) == expected
    for content, message in (framed[:-9], "cut short"), (b"", "0 of its 1 rows"):
        shard.write_bytes(content)
        with pytest.raises(UserError, match=message):
            read_examples(path)


@pytest.mark.parametrize("name", ["atis", "snips", "slurp", "massive"])
def test_builders_give_the_rows_of_the_files(root, monkeypatch, capsys, name):
    monkeypatch.setenv("JAXSLU_DATA", str(root))
    built = read_examples(f"tfds:{name},split=test")
    assert [e[:-1] for e in built] == [e[:-1] for e in read_examples(f"{name}:test")]
    assert capsys.readouterr().out == ""


def test_changed_input_is_prepared_again(root, monkeypatch):
    monkeypatch.setenv("JAXSLU_DATA", str(root))
    assert read_examples("tfds:snips,split=dev")[0].intent == "fly"
    (root / "snips/dev/label").write_text("walk\n")
    assert read_examples("tfds:snips,split=dev")[0].intent == "walk"
