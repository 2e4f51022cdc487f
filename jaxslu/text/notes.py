"""Finds what a recogniser or a subtitler noted and nobody said: `[Music]`, `(coughs)`, `♪`."""

import re
from collections.abc import Container, Iterator

from jaxslu.text.characters import BRACKETS

_MOST_WORDS = 6  # In a note, without its time.

_INSIDE = r"[^\[\](){}<>（）【】*\n]{1,60}"
_CANDIDATE = re.compile(
    "|".join(_INSIDE.join(map(re.escape, pair)) for pair in (*BRACKETS, "<>", "**"))
    + "|[♩♪♫♬🎵🎶]\ufe0f?|%HESITATION"
)
_WORD = re.compile(r"[^\W\d_]+")
_SOUND = re.compile(
    r"(?:applau[sd]|audio|bang|bark|beep|bell|bleep|blow|breath|buzz|chatter|cheer|chim|chirp|chuckl"
    r"|clap|clatter|clear|click|cough|crosstalk|cry|crie|ding|exhal|footstep|gasp|giggl|groan|growl"
    r"|grunt|gunshot|honk|hum|inaudibl|indistinct|inhal|knock|laugh|meow|mumbl|murmur|music|nois"
    r"|ring|rev|roar|rumbl|rustl|scoff|scream|shout|sigh|silenc|sing|siren|slam|sneez|sniff|sniffl"
    r"|snor|sob|speak|speech|static|tap|thud|tick|typ(?=ing)|unintelligibl|whir|whisper|whistl|whoosh"
    r"|yawn|crackl|creak|drip|howl|screech|splash|squeak)(?:e?s?|[bmprv]?ing|ter)"
    r"|closes|closing|opens|opening|running|hesitation|explosion|gunfire|thunder"
    r"|m[uú]si(?:k|que|ca)|muziek|applaus(?:os|i)?|aplausos|applaudissements|beifall|lach(?:en|t)"
    r"|gelächter|hustet|stille|risas|rires|risos|risate|silencio|музыка|аплодисменты|смех|موسيقى"
    r"|تصفيق|音楽|音乐|音樂|拍手|掌声|掌聲|笑声?|음악|박수|웃음"
)
# Brackets with one of these hold part of a title, or an aside.
_OF_A_TITLE = re.compile(
    r"acoustic|bonus|clean|cover|deluxe|demo|edit|edition|explicit|extended|feat|ft|karaoke|live"
    r"|mix|mono|official|original|remaster(?:ed)?|remix|reprise|stereo|unplugged|version|video"
)
_OF_AN_ASIDE = re.compile("from|i|me|my|not|of|pause|play|please|some|stop|the|to|you")
_LABEL = re.compile(
    r"\[[^\d:=@/|&]+(?:\d+(?::\d\d)+(?:[.,]\d+)?\s*)?\]|\[speaker.\d+\]|<[\w/|.-]+>"
)


def blank(text: str, spared: Container[str] = ()) -> str:
    """`text` with spaces in place of its notes, other than those `spared` in lower case."""

    def replace(match: re.Match[str]) -> str:
        is_dropped = _is_note(match) and match[0].lower() not in spared
        return " " * len(match[0]) if is_dropped else match[0]

    return _CANDIDATE.sub(replace, text)


def doubtful(text: str) -> Iterator[str]:
    """The notes that name no known sound, in lower case: only their brackets make them notes."""
    matches = filter(_is_note, _CANDIDATE.finditer(text))
    return (note for m in matches if not _has(_SOUND, _WORD.findall(note := m[0].lower())))


def _is_note(match: re.Match[str]) -> bool:
    note = match[0].lower()
    if len(note) < 3:
        return True
    words = _WORD.findall(note)
    if words == ["unk"] or len(words) > _MOST_WORDS or _has(_OF_A_TITLE, words):
        return False
    if _has(_SOUND, words) and (note[0] == "[" or not _has(_OF_AN_ASIDE, words)):
        return True
    # Recognisers keep square and angle brackets for notes. `[jazz](genre)` is somebody's markup.
    is_label = _LABEL.fullmatch(note) and not match.string.startswith(("(", "{"), match.end())
    return bool(is_label and (words or note[0] == "<"))


def _has(kind: re.Pattern[str], words: list[str]) -> bool:
    return any(map(kind.fullmatch, words))
