"""Snips NLU's JSON data set. A slot's type is its `slot_name`."""

from typing import Any

from jaxslu.data.corpus import Corpus
from jaxslu.data.example import Example
from jaxslu.data.files import expecting
from jaxslu.data.labels import intent_label, label
from jaxslu.data.slots import check_length, make_slot


def read(document: dict[str, Any], name: str, corpus: Corpus) -> None:
    uses: dict[tuple[str, str], str] = {}  # Slot type and entity, to where they were last seen.
    for intent, body in document["intents"].items():
        for number, utterance in enumerate(body["utterances"], 1):
            source = f"{name}:{intent} utterance {number}"
            with expecting("a Snips utterance", source):
                text = check_length("".join(chunk["text"] for chunk in utterance["data"]), source)
                slots, end = [], 0
                for chunk in utterance["data"]:
                    start, end = end, end + len(chunk["text"])
                    if kind := chunk.get("slot_name") or chunk.get("entity"):
                        slots.append(make_slot(text, start, end, kind, None, source))
                        uses[label(kind), label(chunk.get("entity") or kind)] = source
            corpus.add(Example(text, intent_label(intent), tuple(slots), source=source))
    entities = {label(key): entity for key, entity in document.get("entities", {}).items()}
    for (kind, key), source in uses.items():
        if entities and key not in entities:
            corpus.note(source, f"any synonyms of {key!r}, which is not under `entities`")
        entity = entities.get(key, {})
        for entry in entity.get("data", ()) if entity.get("use_synonyms", True) else ():
            for value in [entry["value"], *entry.get("synonyms", ())]:
                corpus.add_synonym(kind, value, entry["value"], f"{name}:{key}")
