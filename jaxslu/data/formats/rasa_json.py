"""Rasa 1's NLU JSON: what stands under `rasa_nlu_data`."""

from typing import Any

from jaxslu.data.corpus import ANY_TYPE, Corpus
from jaxslu.data.formats import rasa
from jaxslu.data.records import from_record


def read(document: dict[str, Any], name: str, corpus: Corpus) -> None:
    for key in (data := document["rasa_nlu_data"]):
        if data[key] and key not in ("common_examples", "entity_synonyms"):
            corpus.note(name, f"the section {key!r:.40}")
    for number, row in enumerate(data.get("common_examples", ()), 1):
        source, slots = f"{name}:example {number}", []
        for entity in row.pop("entities", ()):
            kind, value = rasa.entity(entity, source, corpus)
            start, end = entity["start"], entity["end"]
            resolved = None if value == row["text"][int(start) : int(end)] else value
            slots.append({"start": start, "end": end, "type": kind, "resolved": resolved})
        corpus.add(from_record(row | {"slots": slots}, source, corpus))
    for entry in data.get("entity_synonyms", ()):
        for value in entry["synonyms"]:
            corpus.add_synonym(ANY_TYPE, value, entry["value"], name)
