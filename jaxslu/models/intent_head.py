"""The paper's intent classifier."""

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from jaxslu.models.encoder import dense


class IntentHead(nn.Module):
    """Sums the word states, then applies a square layer with ELU and a linear one."""

    intents: int
    dtype: str = "float32"

    @nn.compact
    def __call__(self, states: Float[Array, "batch time size"]) -> Float[Array, "batch intents"]:
        """`states` must be zero in the padding."""
        # The layer could absorb this constant. Without it, Adam's first steps overshoot.
        summary = states.sum(axis=1, dtype=jnp.float32) / 8
        hidden = nn.elu(dense(states.shape[-1], "hidden", self.dtype)(summary))
        return dense(self.intents, "logits", self.dtype)(hidden).astype(jnp.float32)
