import itertools
import random

import pytest

from jaxslu.data.documents import Document, Entity, Mention, Relation
from jaxslu.extraction.scores import ExtractionScorer
from jaxslu.extraction.value_assignment import best_mapping
from jaxslu.extraction.value_mentions import compare
from jaxslu.tasks import Options
from jaxslu.text import Normaliser

# The cases have the structure of those that NIST's scorer was run on, and its values.
TEXT = "Ruth Adler runs Blue Harbour Ltd from Geneva. She paid Omar, a courier, as he asked her."
PERSON, FIRM, CITY = "PER.Individual", "ORG.Commercial", "GPE.Population-Center"
JOB, FOUNDER = "ORG-AFF.Employment", "ORG-AFF.Founder"
SEAT, PLACE, TRADE = "GEN-AFF.Org-Location", "PHYS.Located", "PER-SOC.Business"


def entity(label, *words, class_="SPC", kind=None, text=TEXT):
    mentions = []
    for word in words:
        start = text.rindex(word + " ") if word == "he" else text.rindex(word)
        own = {"She": "PRO", "he": "PRO", "her": "PRO", "courier": "NOM"}.get(word, "NAM")
        mentions.append(Mention(start, start + len(word), kind or own))
    return Entity(label, tuple(sorted(mentions)), class_)


def document(*parts, text=TEXT):
    entities = tuple(part for part in parts if isinstance(part, Entity))
    return Document(text, entities, tuple(Relation(*p) for p in parts if not isinstance(p, Entity)))


RUTH, RUTH_SHE = entity(PERSON, "Ruth Adler"), entity(PERSON, "Ruth Adler", "She")
OMAR, COURIER = entity(PERSON, "Omar"), entity(PERSON, "courier")
ALL_OF_OMAR = entity(PERSON, "Omar", "courier", "he")
HARBOUR, GENEVA = entity(FIRM, "Blue Harbour Ltd"), entity(CITY, "Geneva")

CASES = {
    "everything is found": (
        [RUTH_SHE, HARBOUR, (JOB, 0, 1)],
        [RUTH_SHE, HARBOUR, (JOB, 0, 1)],
        (100, 100),
    ),
    "a mention and an entity are missed": (
        [ALL_OF_OMAR, GENEVA],
        [entity(PERSON, "Omar", "he")],
        (42.3077, None),
    ),
    "a mention and an entity are invented": (
        [OMAR, HARBOUR],
        [entity(PERSON, "Omar", "courier"), HARBOUR, GENEVA],
        (53.125, None),
    ),
    "a subtype, a type and a kind are wrong": (
        [HARBOUR, GENEVA, COURIER],
        [
            HARBOUR._replace(type="ORG.Media"),
            GENEVA._replace(type=PERSON),
            entity(PERSON, "courier", kind="NAM"),
        ],
        (70.2, None),
    ),
    "three characters in ten are enough, four in sixteen are not": (
        [RUTH, HARBOUR],
        [entity(PERSON, "Rut"), entity(FIRM, "Blue")],
        (21.875, None),
    ),
    "the spare half of a split entity is free, and can be an argument": (
        [ALL_OF_OMAR, HARBOUR, (FOUNDER, 0, 1)],
        [OMAR, entity(PERSON, "courier", "he"), HARBOUR, (FOUNDER, 1, 2)],
        (76.9231, 61.5385),
    ),
    "the greedy mapping is not the best": (
        [ALL_OF_OMAR, RUTH],
        [entity(PERSON, "Omar", "he", "Ruth Adler"), COURIER],
        (57.6923, None),
    ),
    "generic entities earn and cost nothing": (
        [COURIER._replace(class_="GEN"), HARBOUR, RUTH],
        [COURIER, HARBOUR, RUTH._replace(class_="GEN"), GENEVA._replace(class_="GEN")],
        (50, None),
    ),
    "relations have the wrong labels": (
        [RUTH, HARBOUR, GENEVA, (JOB, 0, 1), (SEAT, 1, 2)],
        [RUTH, HARBOUR, GENEVA, (FOUNDER, 0, 1), (PLACE, 1, 2)],
        (100, 67.5),
    ),
    "only a symmetric relation may swap its arguments": (
        [RUTH, HARBOUR, COURIER, (JOB, 0, 1), (TRADE, 0, 2)],
        [RUTH, HARBOUR, COURIER, (JOB, 1, 0), (TRADE, 2, 0)],
        (100, 68.5714),
    ),
    "one wrong argument is a miss and a false alarm": (
        [RUTH, HARBOUR, COURIER, (JOB, 0, 1)],
        [RUTH, HARBOUR, COURIER, (JOB, 2, 1)],
        (100, -56.25),
    ),
    "a pair that loses value is forced, and is no argument": (
        [RUTH_SHE, HARBOUR, (JOB, 0, 1)],
        [entity(PERSON, "Omar", "She"), HARBOUR, (JOB, 0, 1)],
        (16.6667, -75),
    ),
}


def values(reference, output, min_text_match=0):
    scores = (
        ExtractionScorer(Normaliser(), Options(min_text_match=min_text_match))
        .tally([reference], [output])
        .ratios
    )
    return tuple(100 * scores[name] if name in scores else None for name in ("evs", "rvs"))


@pytest.mark.parametrize(("reference", "output", "expected"), CASES.values(), ids=CASES)
def test_agrees_with_nist(reference, output, expected):
    assert values(document(*reference), document(*output)) == pytest.approx(expected, abs=1e-3)


def test_agrees_with_nist_on_misheard_words():
    heard = "um rooth adler runs blue harbour ltd from guinea she paid omar"
    names = {"rooth adler": PERSON, "blue harbour ltd": FIRM, "guinea": CITY}
    relations = [(JOB, 0, 1), (SEAT, 1, 2)]
    reference = document(RUTH, HARBOUR, GENEVA, *relations)
    entities = [entity(label, words, text=heard) for words, label in names.items()]
    output = document(*entities, *relations, text=heard)
    assert values(reference, output, 0.5) == pytest.approx((47.9167, 12.5), abs=1e-3)
    assert values(reference, output, 0) == (100, 100)


def test_a_plain_label_is_both_type_and_subtype():
    ruth, firm = RUTH._replace(type="Peop"), HARBOUR._replace(type="Org")
    assert values(document(ruth), document(ruth._replace(type="Loc")))[0] == pytest.approx(40.5)
    works, kills = (document(ruth, firm, (label, 0, 1)) for label in ("Work_For", "Kill"))
    assert values(works, kills)[1] == pytest.approx(45)


def test_the_order_of_arguments_is_settled_before_both_are_required():
    # Crossed, the pronouns give both arguments; straight, one name outweighs them.
    reference = document(entity(PERSON, "Ruth Adler", "She"), entity(PERSON, "he"), (TRADE, 0, 1))
    output = document(entity(PERSON, "Ruth Adler", "he"), entity(PERSON, "She"), (TRADE, 0, 1))
    assert values(reference, output)[1] == pytest.approx(-75)


def test_an_entity_with_a_rival_is_not_forced():
    reference = document(entity(PERSON, "She"), entity(PERSON, "he"))
    output = document(entity(PERSON, "She", "he", "Omar", "Geneva"))
    assert values(reference, output)[0] == pytest.approx(100 * -2 * 0.5625 / 0.2)


def test_one_mention_earns_once():
    output = document(entity(FIRM, "Blue Harbour", "Harbour Ltd"))
    assert values(document(HARBOUR), output)[0] == 100


def test_sums_run_over_the_corpus_and_empty_output_scores_zero():
    references = [document(RUTH, HARBOUR, GENEVA), document(OMAR)]
    assert (
        ExtractionScorer(Normaliser()).tally(references, [references[0], document()]).ratios["evs"]
        == 0.75
    )


def test_the_search_for_overlaps_misses_none():
    rng = random.Random(0)

    def scattered():
        starts = [rng.randrange(60) for _ in range(80)]
        return document(*(Entity(CITY, (Mention(s, s + rng.randint(1, 25)),)) for s in starts))

    found = compare(scattered(), scattered(), Normaliser(), min_text_match=0)
    ranges = [[set(range(m.start, m.end)) for m in side] for side in (found.wanted, found.given)]
    assert set(found.matches) == {
        (i, j)
        for (i, one), (j, other) in itertools.product(*map(enumerate, ranges))
        if 10 * len(one & other) >= 3 * max(len(one), len(other))
    }


@pytest.mark.parametrize("seed", range(60))
def test_the_mapping_is_the_best_of_all(seed):
    rng = random.Random(seed)
    pairs = rng.sample(list(itertools.product(range(4), range(10, 14))), rng.randrange(12))
    gains = {pair: rng.choice([-1, 1e-8, 0.5, 1, rng.random()]) for pair in pairs}
    best = max(
        sum(max(gains.get(pair, 0), 0) for pair in enumerate(order))
        for order in itertools.permutations(range(10, 14))
    )
    mapping = best_mapping(gains)
    assert len(dict(mapping)) == len({right for _, right in mapping}) == len(mapping)
    assert sum(gains[pair] for pair in mapping) == pytest.approx(best, abs=1e-12)
