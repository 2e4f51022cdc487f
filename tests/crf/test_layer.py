import jax
import numpy as np
import pytest

from jaxslu import crf
from jaxslu.models import CRF
from tests.crf.cases import BIO, ROWS, TAGS, random_case

CASE = random_case(0)
PARAMS = {"params": {name: getattr(CASE, name) for name in BIO._fields}}
RULED = CASE._replace(**{name: getattr(CASE, name) + getattr(BIO, name) for name in BIO._fields})


def test_parameters_start_at_zero():
    found = CRF(TAGS, BIO).init(jax.random.key(0), CASE.emissions, CASE.lengths)
    jax.tree.map(lambda a, b: np.testing.assert_array_equal(a, 0 * b, strict=True), found, PARAMS)


@pytest.mark.parametrize(("rules", "case"), [(None, CASE), (BIO, RULED)])
def test_constraints_are_added_to_the_parameters(rules, case):
    found = CRF(TAGS, rules).apply(PARAMS, case.emissions, case.lengths)
    jax.tree.map(np.testing.assert_array_equal, found, case.call(crf.viterbi))


def method_arguments():
    emissions, lengths = CASE.emissions, CASE.lengths
    spans = crf.Spans(*np.ones((4, ROWS, 2), np.int32))
    return {
        "log_partition": (emissions, lengths),
        "nll": (emissions, CASE.allowed.argmax(-1), lengths),
        "marginal_nll": (emissions, CASE.allowed, lengths),
        "marginal_nll_with_fallback": (emissions, CASE.allowed, lengths),
        "marginals": (emissions, lengths),
        "span_posterior": (emissions, spans, lengths),
        "entropy": (emissions, lengths),
        "top_k": (emissions, lengths, 2),
        "sample": ("key", emissions, lengths, 2),
    }.items()


@pytest.mark.parametrize(("name", "arguments"), method_arguments())
def test_each_method_calls_its_function(name, arguments, monkeypatch):
    monkeypatch.setattr(crf, name, lambda *given, start, end: (given, start, end))
    found = CRF(TAGS, BIO).apply(PARAMS, *arguments, method=name)
    split = 2 if name == "sample" else 1
    expected = (*arguments[:split], RULED.transitions, *arguments[split:]), RULED.start, RULED.end
    jax.tree.map(np.testing.assert_array_equal, found, expected)


def test_constraints_of_another_size_are_refused():
    with pytest.raises(ValueError, match="constraints for 3 tags, not 4"):
        CRF(4, BIO).init(jax.random.key(0), np.zeros((2, 4)), 2)
