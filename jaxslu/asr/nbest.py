"""Which hypotheses of an n-best list training uses."""

from collections.abc import Sequence

from jaxslu.text import word_errors


def choose(
    words: Sequence[str], nbest: Sequence[list[str]], choice: str, most: int
) -> Sequence[list[str]]:
    """The "first", the "best" or "worst" by word errors, or the `most` top ones to "draw" from."""
    if choice == "draw":
        return nbest[:most]
    if choice == "first" or len(nbest) < 2:
        return nbest[:1]
    pick = {"best": min, "worst": max}[choice]
    return [pick(nbest, key=lambda hypothesis: word_errors(words, hypothesis))]
