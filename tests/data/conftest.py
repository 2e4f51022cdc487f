import json

import pytest

from jaxslu.config import DataConfig


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or a list of JSON rows under the test's folder, and gives the path."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.fixture
def data():
    return DataConfig


@pytest.fixture
def root(write, tmp_path):
    """The layout of the public sets, with a few made-up rows."""
    sentences = {"train": ["to rome", "to oslo"], "dev": ["to bern"], "test": ["to rome"] * 3}
    for split, texts in sentences.items():
        for name in ("atis", "snips"):
            write(f"root/{name}/{split}/seq.in", "\n".join(texts))
            write(f"root/{name}/{split}/seq.out", "O B-city \n" * len(texts))
            write(f"root/{name}/{split}/label", "fly\n" * len(texts))
        rows = "".join(f"{n},i  'd {split} {n},fly\r\n" for n in range(len(texts)))
        name = split.replace("dev", "valid")
        write(f"root/snips_spokenvec/snips_tts_asr/{name}.csv", "id,text,label\r\n" + rows)
    for split, texts, heard in [
        ("train", "to bern\n", "to burn\n"),
        ("valid", "to rome\n", "to roam\n"),
        ("test", "to rome\nto rome\n", "\ntwo rome\n"),
    ]:
        write(f"root/atis_phonemebert/{split}/text_original.txt", texts)
        write(f"root/atis_phonemebert/{split}/en.classification.txt", heard)

    slurp = {
        "slurp_id": 7,
        "sentence": "what's on ann's list",
        "intent": "query",
        "scenario": "lists",
        "action": "query",
        "tokens": [{"surface": word} for word in ["what", "'s", "on", "Ann", "'s", "list"]],
        "entities": [{"span": [3], "type": "person"}],
        "recordings": [{"file": f"{name}.flac"} for name in "abc"],
    }
    write("root/slurp/devel.jsonl", [slurp | {"slurp_id": 6}])
    write("root/slurp/test.jsonl", [slurp])
    heard = [{"file": "b.flac", "text": "what 's on < unk >"}, {"file": "a.flac", "text": "on"}]
    write("root/slurp/multi_slurp_hermit_predictions.jsonl", heard)
    massive = [
        {"id": key, "partition": split, "scenario": scenario, "intent": "ask", "annot_utt": text}
        for key, split, scenario, text in [
            ("4", "train", "lists", "read my list"),
            ("5", "train", "play", "play [genre : jazz]"),
            ("6", "dev", "lists", "my list"),
            ("7", "test", "lists", "what is on [person : ann's] list"),
        ]
    ]
    write("root/massive/en-US.jsonl", massive)
    write("root/massive/de-DE_test.jsonl", [massive[3] | {"annot_utt": "meine liste"}])
    return tmp_path / "root"
