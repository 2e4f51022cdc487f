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


def is_tokens(name: str, head: list[str]) -> bool:
    """Whether a file has Earnings-21's name or header, or a label on most of its first lines."""
    labelled = [line for line in head if _IWSLT_LINE.match(line)]
    is_iwslt = 2 * len(labelled) > len(head) and (len(labelled) > 1 or "\t" in labelled[0])
    return is_iwslt or _is_nlp(name, head)


def read(lines: Lines, name: str, head: list[str]) -> str:
    pairs = list((_nlp_tokens if _is_nlp(name, head) else _iwslt_tokens)(lines, name))
    return render((token for token, _ in pairs), (mark for _, mark in pairs))


def _is_nlp(name: str, head: list[str]) -> bool:
    return name.lower().endswith(".nlp") or any(map(_NLP_HEADER.match, head[:1]))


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
        if column is None or (_NLP_HEADER.match(line) and "punctuation" in line):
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
