"""What the simulator knows of English: common words, homophones, and how spelling sounds."""

import re
from functools import cache
from importlib import resources

from jaxslu.text import Normaliser

Phrase = tuple[str, ...]  # Normalised words. `it's` is two.

_VOWEL = "[aeiouy]"
_CONSONANT = "[bcdfgklmnprstvz]"
# Applied in order, to words on lines of their own. Capitals are sounds that are settled:
# A E I O U the long vowels, W as in `cow`, R as in `her`, C ch, S sh, J j, T th, N ng.
_SPELLING = [
    (re.compile(pattern, re.MULTILINE), sound)
    for pattern, sound in [
        ("^[kg]n", "n"),
        ("^wr", "r"),
        ("^who", "hoo"),
        ("wh", "w"),
        ("mb$", "m"),
        ("ph", "f"),
        ("eigh", "A"),
        ("igh", "I"),
        ("[ao]ught", "ot"),
        (r"\Bgh", ""),
        ("[ts]ion", "Sun"),
        ("ture", "CR"),
        ("sch", "sk"),
        ("t?ch", "C"),
        ("sh", "S"),
        ("th", "T"),
        ("qu", "kw"),
        ("x", "ks"),
        ("s?c(?=[eiy])", "s"),
        ("ck?|q", "k"),
        (r"dg|\Bg(?=[ey])|j", "J"),
        ("ng", "N"),
        ("oul(?=d)", "u"),
        ("al(?=[kfl])", "o"),
        ("ee|ea|ie(?=.)|ey$", "E"),
        ("ai|ay|ei", "A"),
        ("oa|oe$|ow$|o$", "O"),
        ("oo|ew|ue$|ui|ou$", "U"),
        ("ou|ow", "W"),
        ("au|aw", "o"),
        ("^([^aeiouyAEIOUW\n]+)(?:y|ie)$", r"\1I"),
        ("^([^aeiouyAEIOUW\n]+)e$", r"\1E"),
        ("[eiu]r(?![aeiouyr])", "R"),
        (r"\By", "i"),
        (r"\Bi$", "E"),
    ]
]
_SILENT_E = re.compile(f"({_VOWEL})({_CONSONANT}|[JT])e(?=[sd]?$)", re.MULTILINE)
_UNSAID = re.compile(r"(?<=..)e(?=d?$)|(.)(?=\1)", re.MULTILINE)
_FAMILIES = ["pb", "td", "kg", "fvT", "szS", "CJ", "mnN", "lrRw", "iyEeA", "aIuW", "oOU", "h"]
# Each sound is written after its family, so that a near sound costs half of a far one.
_WITH_FAMILY = {
    ord(sound): chr(0xC0 + number) + sound
    for number, family in enumerate(_FAMILIES)
    for sound in family
}


def sounds(spellings: list[str]) -> list[str]:
    """A rough pronunciation of each spelling: good for ranking sound-alikes, and no more."""
    text = "\n".join(spellings)
    for pattern, sound in _SPELLING:
        text = pattern.sub(sound, text)
    text = _SILENT_E.sub(lambda match: match[1].upper() + match[2], text)
    return _UNSAID.sub("", text).translate(_WITH_FAMILY).split("\n")


@cache
def common_words() -> list[Phrase]:
    """About two thousand everyday words, the commonest roughly first."""
    return [tuple(Normaliser().forms(word)) for word in _read("english_common.txt").split()]


@cache
def homophones() -> list[list[Phrase]]:
    """Groups of phrases that sound the same, or all but."""
    return [
        [tuple(Normaliser().forms(phrase)) for phrase in line.split(",")]
        for line in _read("english_homophones.txt").splitlines()
    ]


def _read(name: str) -> str:
    return resources.files("jaxslu.asr").joinpath(name).read_text(encoding="utf-8")
