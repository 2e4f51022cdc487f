"""The dense layer of every head."""

from flax import linen as nn


def dense(features: int, name: str | None, dtype: str = "float32") -> nn.Dense:
    """Uniform weights: a truncated normal takes several times longer to compile."""
    return nn.Dense(features, dtype=dtype, kernel_init=nn.initializers.lecun_uniform(), name=name)
