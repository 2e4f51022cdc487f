import jax
import numpy as np
import pytest

from jaxslu.models.products import project


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("bfloat16", 1e-2)])
def test_gradients_are_the_textbooks_and_the_biases_is_never_rounded(dtype, tolerance):
    rng = np.random.default_rng(0)
    x, kernel, upstream = (
        rng.random(shape, np.float32) for shape in [(40, 30, 4), (4, 3), (40, 30, 3)]
    )

    def loss(params, x):
        return (project(x, params["kernel"], params["bias"], dtype) * upstream).sum()

    params = {"kernel": kernel, "bias": np.ones(3, np.float32)}
    of_params, of_x = jax.jit(jax.grad(loss, (0, 1)))(params, x)
    np.testing.assert_allclose(of_x, upstream @ kernel.T, tolerance)
    np.testing.assert_allclose(of_params["kernel"], np.einsum("bti,bto", x, upstream), tolerance)
    np.testing.assert_allclose(of_params["bias"], upstream.sum((0, 1), float), 1e-5)
