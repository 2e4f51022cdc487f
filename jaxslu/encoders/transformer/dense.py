"""A dense layer whose results and gradients are float32."""

from flax import linen as nn
from jaxtyping import Array, Float

from jaxslu.models.products import project


class Dense(nn.Module):
    features: int
    dtype: str

    @nn.compact
    def __call__(self, x: Float[Array, "*rows size"]) -> Float[Array, "*rows features"]:
        kernel = self.param("kernel", nn.initializers.zeros, (x.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        return project(x, kernel, bias, self.dtype)
