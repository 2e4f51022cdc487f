import itertools
import re

import numpy as np
import pytest

from jaxslu import crf

TYPES = {"a": "to-city", "b": "to"}


@pytest.mark.parametrize(
    ("build", "roles", "grammar"),
    [
        (crf.bio_constraints, "BI", r"(O|B(.)(I\2)*)*"),
        (crf.bioes_constraints, "BIES", r"(O|S.|B(.)(I\2)*E\2)*"),
    ],
)
def test_exactly_the_well_formed_paths_are_permitted(build, roles, grammar):
    codes = [role + kind for kind in TYPES for role in reversed(roles)] + ["O"]
    rules = build([f"{code[0]}-{TYPES[code[1]]}" for code in codes[:-1]] + ["O"])
    for length in range(1, 5):
        for path in map(np.array, itertools.product(range(len(codes)), repeat=length)):
            score = rules.start[path[0]] + rules.transitions[path[:-1], path[1:]].sum()
            is_well_formed = re.fullmatch(grammar, "".join(codes[tag] for tag in path))
            assert score + rules.end[path[-1]] == (0 if is_well_formed else -np.inf)


@pytest.mark.parametrize("name", ["E-x", "B", "B-", "b-x", "B_x", ""])
def test_a_name_outside_the_scheme_is_refused(name):
    with pytest.raises(ValueError, match="none of O, B-type, I-type"):
        crf.bio_constraints(["O", name])
