import jax
import pytest


@pytest.fixture(autouse=True)
def strict():
    """The CRF must work for users who forbid implicit broadcasting and promotion."""
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        yield
