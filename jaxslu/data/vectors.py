"""Reads pretrained word vectors in fastText's .vec text format."""

from collections import deque
from collections.abc import Container
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxslu.data.files import read_lines
from jaxslu.data.vocabulary import Vocabulary
from jaxslu.errors import DataError

RAREST = 150  # The paper gives an unknown word the mean of this many least frequent vectors.


class Lexicon(NamedTuple):
    """The words that a model knows. Row 0 of the table is the unknown word's vector."""

    words: Vocabulary
    table: Float[np.ndarray, "words size"]


def read_vectors(path: str, wanted: Container[str], most: int) -> Lexicon:
    """The `most` frequent words and all that are `wanted`, lower-cased, in half precision.

    Only the lines that are kept are parsed, which is few of fastText's two million.
    """
    kept: dict[str, np.ndarray] = {}
    rarest: deque[tuple[int, str]] = deque(maxlen=RAREST)
    promised, size, count = None, 0, 0
    for number, line in read_lines(path):
        if not line.strip():
            continue
        word, _, values = line.replace("\t", " ", 1).partition(" ")
        if not size and word.isdecimal() and values.strip().isdecimal():
            promised, size = int(word), int(values)
            continue
        size = size or len(values.split())
        count += 1
        rarest.append((number, values))
        form = word.lower()
        # Text is lower-cased, so a word's own lower-case entry beats a more frequent cased one.
        if word == form if form in kept else len(kept) < most or form in wanted:
            kept[form] = _parse(values, size, f"{path}:{number}")
    if not count:
        raise DataError(f"{path}:1: no word vectors in this file")
    if promised not in (None, count):
        raise DataError(
            f"{path}:1: the header promises {promised} words but {count} follow; "
            "fetch the file again, or correct the header if you shortened it"
        )
    last = [_parse(values, size, f"{path}:{number}") for number, values in rarest]
    unknown = np.mean(last, axis=0, dtype=np.float32).astype(np.float16)
    return Lexicon(Vocabulary(kept), np.stack([unknown, *kept.values()]))


def _parse(values: str, size: int, source: str) -> Float[np.ndarray, " size"]:
    try:
        with np.errstate(over="ignore"):
            vector = np.array(values.split(), np.float32).astype(np.float16)
    except ValueError:
        vector = np.empty(0, np.float16)
    if not size or len(vector) != size or not np.isfinite(vector).all():
        raise DataError(f"{source}: expected a word and {size or 'its'} numbers, as in a .vec file")
    return vector
