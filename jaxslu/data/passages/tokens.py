"""The two public forms with a token a line: IWSLT's and Earnings-21's. Each file is one text."""

import re
from collections.abc import Iterator

from jaxslu.data.files import Lines
from jaxslu.errors import DataError
from jaxslu.text import render

_IWSLT_MARKS = {"O": "", "COMMA": ",", "PERIOD": ".", "QUESTION": "?"}
_LABEL = "|".join(_IWSLT_MARKS)
# Wider than the form itself, so that a table of labels is refused and never taken for prose.
_IWSLT_LINE = re.compile(rf'(?:\S*[ \t,;])?"?(?:{_LABEL})"?(?:[\t,;]\S*|\s*$)|\S*\t(?i:{_LABEL})\b')
_GARBLED_MUSIC = re.compile("â™.")
_NLP_HEADER = re.compile(r'\s*"?token"?\s*\|', re.IGNORECASE)
_UNHEARD = ("<inaudible>", "<crosstalk>")


def is_iwslt(head: str) -> bool:
    """Whether most of the first lines have a label."""
    lines = [line for line in head.splitlines()[:50] if line.strip()]
    labelled = [line for line in lines if _IWSLT_LINE.match(line)]
    return 2 * len(labelled) > len(lines) and (len(labelled) > 1 or "\t" in labelled[0])


def is_nlp(head: str) -> bool:
    return _NLP_HEADER.match(head) is not None


def read_iwslt(lines: Lines, name: str) -> str:
    """A token, a tab and the name of the mark that follows the token."""
    return _text(_iwslt_tokens(lines, name))


def read_nlp(lines: Lines, name: str) -> str:
    """A header, then fields between `|`, of which `token` and `punctuation` are read."""
    return _text(_nlp_tokens(lines, name))


def _text(tokens: Iterator[tuple[str, str]]) -> str:
    pairs = list(tokens)
    return render((token for token, _ in pairs), (mark for _, mark in pairs))


def _iwslt_tokens(lines: Lines, name: str) -> Iterator[tuple[str, str]]:
    for number, line in lines:
        if not line.strip():
            continue
        *token, label = line.split()  # The public dev set has marks without a token.
        if label.upper() not in _IWSLT_MARKS or line.strip().count("\t") > 1:
            raise DataError(
                f"{name}:{number}: expected a token, a tab and one of "
                f"{', '.join(_IWSLT_MARKS)}, found {line!r:.40}"
            )
        # Its copies of ♫ and ’ were decoded wrongly, and the first would read as a question mark.
        mended = _GARBLED_MUSIC.sub("", " ".join(token)).replace("â€™", "'")
        yield mended, _IWSLT_MARKS[label.upper()]


def _nlp_tokens(lines: Lines, name: str) -> Iterator[tuple[str, str]]:
    column = None
    for number, line in lines:
        fields = [field.strip() for field in line.split("|")]
        if not any(fields):
            continue
        if column is None or (is_nlp(line) and "punctuation" in line):
            names = [field.strip('"').lower() for field in fields]
            if "punctuation" not in names:
                raise DataError(f"{name}:{number}: the header has no field named punctuation")
            column = names.index("punctuation")
        elif len(fields) <= column:
            raise DataError(
                f"{name}:{number}: {len(fields)} fields, but the punctuation is field {column + 1}"
            )
        else:
            token, mark = "<unk>" if fields[0] in _UNHEARD else fields[0], fields[column]
            yield (f"{token}%", mark[1:]) if mark.startswith("%") else (token, mark)
