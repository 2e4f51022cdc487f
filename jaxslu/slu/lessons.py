"""The sentences that the linear model and the intents' first prototypes are fitted to."""

import re
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool

from jaxslu.batches.ragged import offsets_of
from jaxslu.data import Example
from jaxslu.slu.encoding import Encoded
from jaxslu.slu.linear import Lessons
from jaxslu.slu.spec import Spec

MOST_SENTENCES = 40_000  # Beyond that the network has little to gain from the linear model.
MOST_LOGITS = 2**26  # For the sake of memory, thousands of intents get fewer sentences.
HYPOTHESES = 2  # Of each row, while there is room.
HEARD_WEIGHT = 0.1  # Of a row's hypotheses together. More would cost accuracy on transcripts.
NAME_WEIGHT = 0.7  # An intent's name is one more example, but yields to a row that says the same.


def lessons_of(
    corpus: Encoded,
    kept: Bool[np.ndarray, " rows"],
    spec: Spec,
    more: Sequence[Example] = (),
    hears: bool = False,
    most: int = MOST_SENTENCES,
) -> Lessons:
    """The `kept` rows of the corpus, or a sample of them, then `more`, then the intents' names."""
    arrays, number = corpus.arrays, {name: at for at, name in enumerate(spec.intents)}
    most = min(most, MOST_LOGITS // len(number))
    rows = np.flatnonzero(kept & (arrays.intents >= 0))
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:most])
    each = hears * min(most // max(len(rows), 1) - 1, HYPOTHESES)
    firsts = len(kept) + offsets_of(arrays.differing)
    found = []
    for row in rows.tolist():
        intent = number[corpus.intents[arrays.intents[row]]]
        found.append((corpus.sequence(row), intent, 1.0))
        for at in range(firsts[row], firsts[row + 1])[:each]:
            found.append((corpus.sequence(at), intent, HEARD_WEIGHT / each))
    found += [
        (spec.read(row.text), number[row.intent], 1.0) for row in more if row.intent in number
    ]
    found += [(spec.read(_spaced(name)), at, NAME_WEIGHT) for name, at in number.items()]
    sentences, intents, weights = zip(*(own for own in found if own[0]), strict=True)
    return Lessons(sentences, np.array(intents), np.array(weights))


def _spaced(name: str) -> str:
    """`PlayMusic` and `play_music` alike."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_./#-]", " ", name).lower()
