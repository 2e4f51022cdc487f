"""The entity and relation value scores of NIST's ACE evaluations. See docs/extraction.md."""

import itertools
from collections import Counter, defaultdict
from typing import NamedTuple

from jaxslu.data.documents import Document, Entity, Relation
from jaxslu.extraction.value_assignment import Pair, best_mapping
from jaxslu.extraction.value_mentions import Comparison

_WEIGHT = {"NAM": 1.0, "NOM": 0.5, "PRO": 0.1}
_WORTHLESS = 1e-8  # The weight of an entity that is not specific: it can still be mapped.
_FALSE_ALARM = 0.75  # The same for mentions, entities and relations.
# The share of the value that is left by a wrong...
_TYPE, _SUBTYPE, _CLASS, _KIND, _ROLE = 0.5, 0.9, 0.75, 0.9, 0.9
_SYMMETRIC = ("PHYS", "PER-SOC", "METONYMY")


class Value(NamedTuple):
    """The score is `earned / possible`, each summed over all documents."""

    earned: float  # After the charges for false alarms, so it can be negative.
    possible: float


def values(comparison: Comparison) -> tuple[Value, Value]:
    """One document's part in the EVS and in the RVS."""
    charges = _charges(comparison)
    pairs = _entity_pairs(comparison, charges)
    return _entity_value(comparison, pairs, charges), _relation_value(comparison, pairs)


def _charges(comparison: Comparison) -> list[float]:
    """For each output entity, the cost of its mentions that match nothing in the reference."""
    charges = [0.0] * len(comparison.output.entities)
    real = {j for _, j in comparison.matches}
    for j, given in enumerate(comparison.given):
        if j not in real:
            charges[given.entity] += _FALSE_ALARM * _WEIGHT[given.mention.kind]
    return charges


def _entity_pairs(comparison: Comparison, charges: list[float]) -> dict[Pair, float]:
    """What an output entity would earn for each reference entity with which it shares a mention."""
    credits: dict[Pair, dict[Pair, float]] = defaultdict(dict)
    for i, j in comparison.matches:
        wanted, given = comparison.wanted[i], comparison.given[j]
        kinds = {wanted.mention.kind, given.mention.kind}
        credit = min(_WEIGHT[kind] for kind in kinds) * (_KIND if len(kinds) > 1 else 1)
        credits[wanted.entity, given.entity][i, j] = credit
    pairs = {}
    for (r, s), own in credits.items():
        one, other = comparison.reference.entities[r], comparison.output.entities[s]
        same_type, same_subtype = _agreement(one.type, other.type)
        # A mention's role is its entity's type.
        credit = sum(own[pair] for pair in best_mapping(own)) * (1 if same_type else _ROLE)
        share = _share(same_type, same_subtype) * (1 if one.class_ == other.class_ else _CLASS)
        pairs[r, s] = min(_weight(one), _weight(other)) * share * (credit - charges[s])
    return pairs


def _entity_value(comparison: Comparison, pairs: dict[Pair, float], charges: list[float]) -> Value:
    entities = zip(comparison.output.entities, charges, strict=True)
    false = [_FALSE_ALARM * _weight(entity) * charge for entity, charge in entities]
    gains = {(r, s): value + false[s] for (r, s), value in pairs.items()}
    earned = sum(gains[pair] for pair in best_mapping(gains)) + _forced_loss(gains) - sum(false)
    return Value(earned, sum(map(_worth, comparison.reference.entities)))


def _forced_loss(gains: dict[Pair, float]) -> float:
    """NIST's scorer maps a reference entity that has no rival even where that loses value."""
    suitors = Counter(s for _, s in gains)
    rivalled = {r for r, s in gains if suitors[s] > 1}
    best: dict[int, float] = {}
    for (r, _), gain in gains.items():
        if r not in rivalled:
            best[r] = max(gain, best.get(r, gain))
    return sum(gain for gain in best.values() if gain < 0)


def _relation_value(comparison: Comparison, pairs: dict[Pair, float]) -> Value:
    reference, output = comparison.reference, comparison.output
    earns: list[dict[int, float]] = [{} for _ in reference.entities]
    for (r, s), value in pairs.items():
        if value > 0:
            earns[r][s] = value
    between: dict[Pair, list[int]] = defaultdict(list)
    for j, (_, head, tail, _) in enumerate(output.relations):
        for ends in {(head, tail), (tail, head)}:
            between[ends].append(j)

    false = [_FALSE_ALARM * worth for worth in _relation_worths(output)]
    gains = {}
    for i, wanted in enumerate(reference.relations):
        heads, tails = earns[wanted.head], earns[wanted.tail]
        for ends in itertools.product(heads, tails):
            for j in between.get(ends, ()):
                if value := _relation_pair(wanted, output.relations[j], heads, tails):
                    gains[i, j] = value + false[j]
    earned = sum(gains[pair] for pair in best_mapping(gains)) - sum(false)
    return Value(earned, sum(_relation_worths(reference)))


def _relation_pair(
    wanted: Relation, given: Relation, heads: dict[int, float], tails: dict[int, float]
) -> float:
    """`heads` and `tails` are what output entities earn as `wanted`'s arguments. 0 is no pair."""
    straight = heads.get(given.head, 0), tails.get(given.tail, 0)
    crossed = heads.get(given.tail, 0), tails.get(given.head, 0)
    same_type, same_subtype = _agreement(wanted.type, given.type)
    share = crossed_share = _share(same_type, same_subtype)
    if wanted.type.partition(".")[0] not in _SYMMETRIC:
        crossed_share = _share(False, False)
    # The order is settled first, even for one that lacks an argument.
    if sum(crossed) * (crossed_share / share) > sum(straight):
        return crossed_share * sum(crossed) * all(crossed)
    return share * sum(straight) * all(straight)


def _agreement(one: str, other: str) -> tuple[bool, bool]:
    """On the type and on the subtype. A label without a dot stands for both."""
    ones, others = one.split(".", 1), other.split(".", 1)
    return ones[0] == others[0], ones[-1] == others[-1]


def _share(same_type: bool, same_subtype: bool) -> float:
    return (1 if same_type else _TYPE) * (1 if same_subtype else _SUBTYPE)


def _weight(entity: Entity) -> float:
    return 1 if entity.class_ == "SPC" else _WORTHLESS


def _worth(entity: Entity) -> float:
    return _weight(entity) * sum(_WEIGHT[mention.kind] for mention in entity.mentions)


def _relation_worths(document: Document) -> list[float]:
    worths = list(map(_worth, document.entities))
    return [worths[head] + worths[tail] for _, head, tail, _ in document.relations]
