"""Forms that are recognised only so that their times and markup are never read as speech."""

import re
from pathlib import Path

from jaxslu.errors import DataError

TIMED = (
    "timed text (SRT, VTT, CTM, STM) is not read, as its times and columns would be taken for "
    "speech; give the recogniser's JSON or plain text"
)
_SUFFIXES = (".stm", ".ctm", ".srt", ".vtt", ".sbv", ".lrc", ".ass", ".ssa", ".rttm", ".textgrid")
_CLOCK = r"\d+:\d\d(?::\d\d)?[.,]\d+"
# SRT, WebVTT, YouTube's SBV, and what Whisper prints as it works.
CUE = re.compile(rf"\s*+(?:WEBVTT\b|\[?{_CLOCK}\s*(?:-->|,)\s*{_CLOCK})")
# CTM and STM: a recording, a channel, perhaps a speaker, and two times. Then LRC.
_MARKED = re.compile(rf"\s*+(?:\S+\s+\w\s+(?:\S+\s+)?\d*\.?\d+\s+\d*\.\d+(?:\s|$)|\[{_CLOCK}\])")
_MARKUP = re.compile(r"\s*(?:<\?xml|<!doctype|<html|\{\\rtf|__label__)", re.IGNORECASE)


def refuse(name: str, head: list[str]) -> None:
    """`head` is the file's first lines that hold anything."""
    rows = [line for line in head if not line.startswith(";;")]
    is_marked = 2 * sum(_MARKED.match(line) is not None for line in rows) > len(rows)
    if is_marked or any(map(CUE.match, rows)) or Path(name).suffix.lower() in _SUFFIXES:
        raise DataError(f"{name}: {TIMED}")
    if _MARKUP.match("".join(rows[:1])) or Path(name).suffix.lower() in (".xml", ".html", ".htm"):
        raise DataError(f"{name}: its markup would be read as speech; save it as CSV or plain text")
