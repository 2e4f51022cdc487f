import pytest

from jaxslu.data.paths import find_files, identity
from jaxslu.data.split_names import splits_by_name, without_split
from jaxslu.errors import DataError


@pytest.fixture
def named(tmp_path):
    folder = tmp_path / "test" / "dev_box"  # Names above the given path say nothing.

    def splits(names, tail="", apart=()):
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()
        path = f"{folder}{tail}"
        files, _ = find_files(without_split(path)[0], lambda _: True)
        found = splits_by_name(path, files, {identity(folder / name) for name in apart})
        return {str(file.relative_to(folder)): split for file, split in found.items()}

    return splits


@pytest.mark.parametrize("tail", ["", "/*", ":train"])
@pytest.mark.parametrize(
    "splits",
    [
        {"training_data.yml": "train", "test_data.yml": "test"},
        {"atis_train.csv": "train", "atis_test.csv": "test", "more.csv": None},
        {"train-00001-of-00002.csv": "train", "test-00000-of-00001.csv": "test"},
        {"train_annotated.json": "train", "dev_revised.json": "dev", "my test.json": "test"},
        {"eng.train": "train", "eng.testa": "dev", "eng.testb": "test"},
        {"TRAIN.CSV": "train", "ValidationSet.csv": "dev", "myTestData.csv": "test"},
        {"train2012": "train", "dev2012": "dev", "test2011asr": "test"},
        {"nlu.yml": None, "nlu_test.yml": "test", "held-out.yml": "test", "devset.yml": "dev"},
        {"contest.csv": None, "Latest.csv": None, "devices.csv": None, "TESTAMENT.csv": None},
        {"A_promising_test_for_pancreatic_cancer.md": None, "On_sleep.md": None},
        {"book_train.yml": None, "greet.yml": None, "évaluer.yml": None},
        {"train/blood_test.yml": "train", "test/train.yml": "test", "test/a/b.yml": "test"},
        {"train_test_split/training_data.yml": "train", "train_test_split/test_data.yml": "test"},
    ],
)
def test_usual_names_give_the_split(named, splits, tail):
    assert named(splits, tail) == splits


def test_a_file_that_is_typed_out_is_what_the_user_says(named):
    assert named(["test.csv"], "/test.csv") == {"test.csv": None}


@pytest.mark.parametrize(
    "names", [["greet.yml", "blood_test.yml"], ["a_train.json", "a_train_dev.json"]]
)
def test_a_name_that_may_mean_either_is_refused_until_the_user_says(named, names):
    with pytest.raises(DataError, match=f"{names[1]}: its name leaves open.*dev_box:all"):
        named(names)
    assert named(names, ":all") == dict.fromkeys(names)
    assert named(names, apart=names[1:])[names[1]] is None
