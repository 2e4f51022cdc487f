"""Takes out of a published transcript what nobody said."""

import html
import re

_CREDIT = re.compile(r"^(?:Translator|Reviewer|Transcriber): .*$", re.MULTILINE)
# An aside in a sentence starts in lower case, and stays.
_NOTE = re.compile(r"\((?=[A-Z\"])[^()]{0,200}\):?|\[(?=[A-Z\"])[^\[\]]{0,200}\]")
_SPEAKER = re.compile(r"(^|[.?!\"♫♪]|--)\s++(?:[A-Z][\w'-]{0,20}\.? ){0,2}[A-Z][\w'-]{0,20}:(?=\s)")
_MUSIC = str.maketrans("♫♪", "  ")


def spoken_part(text: str) -> tuple[str, int]:
    """The text as one line, and how many notes, such as `(Laughter)`, and speaker labels it had.

    Line breaks go because subtitles break after punctuation.
    """
    text = html.unescape(html.unescape(text))  # Some sites escape twice.
    text, credits = _CREDIT.subn("", text)
    text, notes = _NOTE.subn(" ", text)
    text, speakers = _SPEAKER.subn(r"\1 ", f" {text} ")
    return " ".join(text.translate(_MUSIC).split()), credits + notes + speakers
