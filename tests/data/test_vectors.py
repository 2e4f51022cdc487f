import numpy as np
import pytest

from jaxslu.data.vectors import read_vectors
from jaxslu.data.vocabulary import Vocabulary, spell
from jaxslu.errors import DataError

LINES = ["The 1 1", "the 2 2", "Paris 3 3", *(f"w{n} {n} -1" for n in range(200))]


@pytest.mark.parametrize(
    "text",
    [
        "203 2\n" + "\n".join(LINES),
        "\ufeff203 2\r\n" + " \r\n".join(LINES) + "\r\n\r\n",
        "\n".join(line.replace(" ", "\t") for line in LINES),
    ],
)
def test_keeps_frequent_and_wanted_words_and_averages_the_rarest(tmp_path, text):
    (tmp_path / "a.vec").write_bytes(text.encode())
    words, table = read_vectors(str(tmp_path / "a.vec"), {"w150"}, most=3)
    assert words.items == ["the", "paris", "w0", "w150"]
    assert table.tolist() == [[124.5, -1], [2, 2], [3, 3], [0, -1], [150, -1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a.vec:1: no word vectors"),
        ("2 2\na 1 2\nb 1", "a.vec:3: expected a word and 2 numbers"),
        ("a 1 2\nb 1 nan", "a.vec:2: expected"),
        ("a 1 2\nb 1,5 2", "a.vec:2: expected"),
        ("3 2\na 1 2", "promises 3 words but 1 follow"),
    ],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "a.vec").write_text(text)
    with pytest.raises(DataError, match=message):
        read_vectors(str(tmp_path / "a.vec"), set(), most=10)


def test_spelling_keeps_both_ends_of_a_long_word():
    ids = spell(["ab?", "a" * 30 + "b"], Vocabulary("ab"))
    np.testing.assert_array_equal(ids, [[2, 3, 1] + [0] * 13, [2] * 15 + [3]])
