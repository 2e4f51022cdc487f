"""The one spelling of an intent, a slot type and a field name."""

import functools
import re
import sys
import unicodedata
from collections.abc import Iterable

# For each field, the names that it goes by, the most certain first.
_FIELD_NAMES = {
    "text": ("text", "utterance", "utt", "sentence", "transcript", "transcription", "query"),
    "intent": ("intent", "intent_name", "label", "category"),
    "slots": ("slots", "tags", "slot_tags"),
    "asr": ("asr", "hypothesis", "hypotheses", "nbest", "n_best", "hyp", "pred_text"),
    "id": ("id", "utterance_id", "utt_id"),
    "file": ("file", "audio", "path", "filename", "file_name", "recording", "audio_filepath"),
    "split": ("split", "partition"),
    **{name: (name,) for name in ("group", "domain", "simulated", "synonyms")},
}


@functools.lru_cache(maxsize=1 << 16)
def label(name: str) -> str:
    """The name as typed, less outer spaces, with accents composed; one object for all rows."""
    return sys.intern(unicodedata.normalize("NFC", name.strip()))


@functools.lru_cache(maxsize=1 << 16)
def intent_label(name: str) -> str | None:
    """Intents joined by `#` are one label, with its parts in alphabetical order."""
    parts = [label(part) for part in name.split("#")]
    if all(part[:1].isalnum() for part in parts):  # Not so `c#` or `#help`.
        name = "#".join(sorted(set(parts)))
    return label(name) or None


@functools.lru_cache(maxsize=1 << 16)
def is_out_of_scope(intent: str | None) -> bool:
    """Whether this is one of the usual names for requests that have no intent."""
    name = plain_name(intent or "").replace("_", "")
    return name in ("oos", "ood", "outofscope", "outofdomain", "nlufallback")


def alike(labels: Iterable[str]) -> list[str]:
    """Different labels that are probably meant as one, such as `'Play' and 'play'`."""
    spellings: dict[str, list[str]] = {}
    for name in sorted({*labels}):
        spellings.setdefault("".join(filter(str.isalnum, plain_name(name))), []).append(repr(name))
    return [" and ".join(found) for found in spellings.values() if len(found) > 1]


@functools.lru_cache(maxsize=256)
def fields_among(names: tuple[str, ...]) -> dict[str, str]:
    """Maps each field to the key or column that holds it, whatever its case and spacing."""
    plain = {plain_name(name): name for name in reversed(names)}
    return {
        field: plain[found]
        for field, known in _FIELD_NAMES.items()
        if (found := next((name for name in known if name in plain), None))
    }


@functools.lru_cache(maxsize=256)
def plain_name(name: str) -> str:
    """A form in which case, spacing and hyphens make no difference."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().lower())
