"""Decides what intent and slot model a config and its data call for."""

from jaxslu import encoders
from jaxslu.config import Config
from jaxslu.errors import UserError
from jaxslu.slu.prepare import Prepared
from jaxslu.slu.spec import Spec
from jaxslu.text import Edges, Normaliser


def draw_up(
    config: Config, prepared: Prepared, origin: encoders.Origin, before: dict | None
) -> tuple[Spec, encoders.Blueprint]:
    """A saved model's labels keep their numbers, and the data's new ones follow."""
    corpus, normaliser = prepared.corpus, Normaliser.from_json(prepared.corpus.normaliser)
    uses = corpus.arrays.counts[: 2 if config.loss.uses_hypotheses else 1].sum(axis=0)
    blueprint = encoders.draw_up(config, origin, corpus.words, uses)
    nothing = Spec(normaliser, blueprint.spec, [], [], {}, {})
    old = Spec.from_json(before) if before else nothing
    intents, slot_types = _heads(config.model.heads, prepared)
    spec = Spec(
        normaliser=normaliser,
        encoder=blueprint.spec,
        intents=list(dict.fromkeys(old.intents + intents)) if intents else [],
        slot_types=list(dict.fromkeys(old.slot_types + slot_types)) if slot_types else [],
        synonyms={
            name: old.synonyms.get(name, {}) | prepared.synonyms.get(name, {})
            for name in old.synonyms | prepared.synonyms
        },
        intent_slots={
            name: sorted({*old.intent_slots.get(name, ()), *corpus.intent_slots.get(name, ())})
            for name in old.intent_slots | corpus.intent_slots
        },
        edges=Edges.from_json(old.edges or {}, corpus.edges).to_json(),
    )
    return spec, blueprint


def _heads(heads: str, prepared: Prepared) -> tuple[list[str], list[str]]:
    labels = {"intent": prepared.corpus.intents, "slots": prepared.corpus.slot_types}
    wanted = {"auto": [name for name in labels if labels[name]], "joint": list(labels)}
    chosen = wanted.get(heads, [heads])
    if not chosen:
        raise UserError("the training rows have neither intents nor slots; see docs/data.md")
    for name in chosen:
        if not labels[name]:
            raise UserError(f"model.heads={heads}, but no training row has {name} labels")
    intents, slot_types = (labels[name] if name in chosen else [] for name in labels)
    return intents, slot_types
