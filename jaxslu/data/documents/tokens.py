"""The text that a corpus's tokens were cut from, and each token's place in it."""

import re
from collections.abc import Sequence

from jaxslu.data.documents.document import Mention, check_length
from jaxslu.data.labels import label
from jaxslu.data.slots import trimmed
from jaxslu.errors import DataError

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_OPENS = frozenset("([{$£€“")
_closes = re.compile(r"[,;:!?)\]}%”]|\.+|n['’]t|['’](?:s|t|d|m|ll|re|ve)", re.IGNORECASE).fullmatch
_is_one_number = re.compile(r"[$£€]?\d{1,3} , \d{3}(?:\D.*)?|\d\d? : \d\d").fullmatch


class Tokens:
    """Tokens joined as people write, so that `150 , 000` is read aloud as one number."""

    def __init__(self, sentences: Sequence[Sequence[str]], source: str) -> None:
        if type(sentences) is not list or any(type(own) is not list for own in sentences):
            raise TypeError("tokens come in lists")
        words = [_BRACKETS.get(token, token.strip()) for own in sentences for token in own]
        self.source = source
        self.edges: list[tuple[int, int]] = []
        parts, end, previous = [], 0, ""
        for at, word in enumerate(words):
            if word:  # A token of white space keeps its number, and takes no room.
                joined = not previous or previous in _OPENS or _closes(word)
                if not (joined or (at > 1 and _is_one_number(" ".join(words[at - 2 : at + 1])))):
                    parts.append(" ")
                    end += 1
                parts.append(word)
                previous = word
            self.edges.append((end, end := end + len(word)))
        self.text = check_length("".join(parts), source)

    def mention(self, start: int, end: int, kind: str) -> Mention:
        """Tokens `start` to `end`, the end excluded, as a mention of the type `kind`."""
        if not 0 <= start < end <= len(self.edges):
            raise DataError(
                f"{self.source}: a mention covers tokens {start} to {end - 1}, "
                f"but there are {len(self.edges)}, numbered from 0"
            )
        span = trimmed(self.text, self.edges[start][0], self.edges[end - 1][1], self.source)
        return Mention(*span, type=checked_type(kind, self.source))


def checked_type(kind: object, source: str) -> str:
    if not (isinstance(kind, str) and label(kind)):
        raise DataError(f"{source}: a type is {kind!r:.40}; give each mention and relation a name")
    return label(kind)
