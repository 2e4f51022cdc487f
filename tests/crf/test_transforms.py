"""Types, batch axes, JAX's transformations, memory, and mistakes in the arguments."""

import os
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxslu import crf
from tests.crf.cases import ROWS, TAGS, TIME, Case, marginal_loss, random_case, with_gradient

ONES = np.ones(ROWS, np.float32)
BY_ROW = Case(0, None, None, None, 0, 0)


def assert_same(found, expected, tolerance=1e-5):
    jax.tree.map(
        lambda a, b: np.testing.assert_allclose(a, b, tolerance, tolerance, equal_nan=False),
        found,
        expected,
    )


def loss_of(case):
    return case.call(crf.marginal_nll_with_fallback, case.allowed)


def everything(case):
    tags = case.allowed.argmax(-1)
    spans = crf.Spans(tags % 2, tags + 1, tags, tags)
    return (
        case.call(crf.nll, tags),
        case.call(crf.marginal_nll, case.allowed),
        case.call(crf.entropy),
        case.call(crf.span_posterior, spans),
        case.call(crf.viterbi),
        case.call(crf.top_k, k=2),
    )


def test_batch_axes_and_vmap_agree_with_single_rows():
    case = random_case(0)
    rows = jax.jit(jax.vmap(everything, (BY_ROW,)))(case)
    fold = lambda array: array.reshape(2, ROWS // 2, *array.shape[1:])  # noqa: E731
    folded = Case(fold(case.emissions), *case[1:4], fold(case.allowed), fold(case.lengths))
    assert_same(jax.jit(everything)(folded), jax.tree.map(fold, rows))


def test_gradient_through_vmap_on_both_paths():
    mapped = with_gradient(jax.vmap(loss_of, (BY_ROW,)))
    for case in random_case(1), random_case(1, 300, 0.1):
        loss, gradient, used_exact = marginal_loss(case, ONES)
        assert_same(mapped(case, ONES), (loss, gradient, np.full(ROWS, used_exact)), 1e-4)


def test_vmap_over_models():
    cases = random_case(2), random_case(3, 300)
    found = jax.vmap(marginal_loss, (0, None))(jax.tree.map(lambda *x: np.stack(x), *cases), ONES)
    for number, case in enumerate(cases):
        one = jax.tree.map(lambda part, number=number: part[number], found[:2])
        assert_same(one, marginal_loss(case, ONES)[:2], 1e-4)


def test_forward_mode_agrees_with_reverse_mode():
    for case in random_case(4), random_case(4, 300, 0.1):
        change = random_case(5)[:4]
        change = np.where(np.isnan(case.emissions), np.nan, np.nan_to_num(change[0])), *change[1:]
        _, slope = jax.jvp(lambda *x, c=case: loss_of(Case(*x, *c[4:]))[0], case[:4], change)
        pairs = zip(jax.device_get(marginal_loss(case, ONES)[1]), change, strict=True)
        assert slope.sum() == pytest.approx(sum(np.nansum(a * b) for a, b in pairs), abs=1e-4)


def in_scan(function):
    return lambda x: jax.lax.scan(lambda x, _: (x, function(x)), x, length=1)[1][0]


@pytest.mark.parametrize("outer", [jax.jacfwd, jax.jacrev])
@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit, jax.checkpoint, in_scan])
@pytest.mark.parametrize("field", ["emissions", "transitions"])
def test_second_derivatives_of_a_loss_are_refused(outer, wrap, field):
    case = random_case(6)
    loss = wrap(lambda scores: loss_of(case._replace(**{field: scores}))[0].sum())
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        jax.eval_shape(outer(jax.grad(loss)), getattr(case, field))


def test_second_derivatives_of_marginals_are_right():
    """With one step they are a softmax."""
    scores, zeros = np.float32([0.5, -1, -np.inf]), np.zeros((TAGS, TAGS), np.float32)
    found = jax.jit(jax.jacfwd(jax.jacfwd(lambda x: crf.marginals(x[None], zeros, 1)[0])))(scores)
    assert_same(found, jax.jit(jax.hessian(jax.nn.softmax))(scores))


@pytest.mark.parametrize("dtype", [jnp.float16, jnp.bfloat16])
def test_half_precision_is_computed_in_float32(dtype):
    emissions, transitions = jnp.full((300, 10), 300, dtype), jnp.zeros((10, 10), dtype)
    with_slope = jax.jit(jax.value_and_grad(crf.nll))
    loss, gradient = with_slope(emissions, transitions, np.zeros(300, np.int32), 300)
    assert (loss.dtype, gradient.dtype) == (jnp.float32, dtype)
    assert loss == pytest.approx(300 * np.log(10), rel=1e-5)


def test_float64_is_kept():
    with jax.enable_x64():
        for scale in 1, 100, 1e4:
            case = random_case(7, scale, dtype=np.float64)
            loss, gradient, _ = marginal_loss(case, ONES)
            free, kept = case.answer(), case.answer(masked=True)
            assert_same(loss, free.log_partition - kept.log_partition, 1e-13 * scale)
            assert_same(gradient[0], free.marginals - kept.marginals, 1e-13 * scale)
        for dtype in np.float32, np.float64:
            results = jax.tree.leaves(jax.eval_shape(everything, random_case(7, dtype=dtype)))
            assert {result.dtype.type for result in results} == {dtype, np.int32}


def test_memory_never_holds_tags_squared_for_each_row():
    """Under `vmap`, with the slow path compiled in."""
    case = random_case(8, shape=(64, 2, 256))
    mapped = with_gradient(jax.vmap(loss_of, (BY_ROW,)))
    memory = mapped.lower(case, np.ones(64, np.float32)).compile().memory_analysis()
    assert memory.temp_size_in_bytes < 64 * case.transitions.nbytes / 2


def test_export_with_any_batch_and_length():
    case, shape = random_case(0), jax.export.symbolic_shape(f"rows, time, {TAGS}")
    free = case._replace(
        emissions=jax.ShapeDtypeStruct(shape, np.float32),
        allowed=jax.ShapeDtypeStruct(shape, bool),
        lengths=jax.ShapeDtypeStruct(shape[:1], np.int32),
    )
    exported = jax.export.export(jax.jit(lambda *fields: loss_of(Case(*fields))[0]))(*free)
    assert_same(exported.call(*case), marginal_loss(case, ONES)[0])


def test_lengths_are_cut_to_the_time_axis():
    case = random_case(9)
    wild = case._replace(lengths=np.int32([TIME + 3, -2, *case.lengths[2:]]))
    assert_same(marginal_loss(wild, ONES), marginal_loss(case, ONES), 0)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"emissions": np.zeros(TAGS)}, ValueError, r"emissions must be \[\.\.\., time, tags\]"),
        ({"emissions": np.zeros((ROWS, 0, TAGS))}, ValueError, "at least one step"),
        ({"transitions": np.zeros((4, 4))}, ValueError, r"transitions must have shape \(3, 3\)"),
        ({"end": np.zeros(1)}, ValueError, "end must have shape"),
        ({"lengths": np.ones((ROWS, TIME), bool)}, ValueError, "lengths must have shape"),
        ({"lengths": np.ones(ROWS)}, TypeError, "lengths must be integral"),
        ({"allowed": np.ones((ROWS, TIME), bool)}, ValueError, "allowed must have shape"),
        ({"allowed": np.ones((ROWS, TIME, TAGS))}, TypeError, "allowed must be bool"),
    ],
)
def test_mistakes_are_named(change, error, message):
    with pytest.raises(error, match=message):
        loss_of(random_case(0)._replace(**change))


SHARDED = """
import sys
import jax, numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from tests.crf.cases import marginal_loss, random_case

assert not {"flax", "scipy", "jaxtyping", "jaxslu.config"} & set(sys.modules)
rows = NamedSharding(Mesh(jax.devices(), ("data",)), PartitionSpec("data"))
for scale in 1, 300:
    case, weights = random_case(0, scale), np.ones(6, np.float32)
    split = {name: jax.device_put(getattr(case, name), rows) for name in ("emissions", "allowed")}
    loss, gradient, used_exact = marginal_loss(case._replace(**split), weights)
    free, kept = case.answer(), case.answer(masked=True)
    assert used_exact == (scale > 1) and gradient[0].sharding.is_equivalent_to(rows, 3)
    np.testing.assert_allclose(loss, free.log_partition - kept.log_partition, 0, 1e-5 * scale)
    np.testing.assert_allclose(gradient[1], (free.moves - kept.moves).sum(0), 0, case.tolerance)

# Explicit axes and shard_map are checked by JAX's types, so tracing is enough.
from tests.crf.test_transforms import Case, everything

by_row, shared = PartitionSpec("data"), PartitionSpec()
specs = Case(by_row, shared, shared, shared, by_row, by_row)
jax.eval_shape(jax.shard_map(everything, mesh=rows.mesh, in_specs=(specs,), out_specs=by_row), case)
with jax.set_mesh(jax.make_mesh((2,), ("data",), axis_types=(jax.sharding.AxisType.Explicit,))):
    jax.jit(everything).lower(jax.device_put(case, specs))
"""
ROOT = Path(__file__).parents[2]


def test_a_light_import_and_a_batch_on_two_devices():
    environment = {**os.environ, "JAX_NUM_CPU_DEVICES": "2", "JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", SHARDED], cwd=ROOT, env=environment, check=True)


def test_a_lone_rows_slow_path_stays_inside_its_loop():
    """The compiler would move it out, where it runs whether or not the row needs it."""
    arguments = jnp.zeros((1, 6, 3)), jnp.zeros((3, 3)), jnp.array([6])
    program = crf.log_partition.lower(*arguments).compile().as_text()
    assert "crf_logspace" in program
    assert "crf_logspace" not in program[program.index("ENTRY") :]
