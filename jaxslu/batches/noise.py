"""Random bits as a hash of where they are needed, for NumPy and JAX arrays alike.

Padding, the number of devices, the steps built alongside and the other members of a sweep
therefore change nothing.
"""

from typing import Any

import numpy as np
from jaxtyping import UInt32

_GOLDEN = np.uint32(0x9E3779B9)


def random_bits(seeds: UInt32[Any, "*#any"], places: UInt32[Any, "*#any"]) -> UInt32[Any, "*any"]:
    """`seeds` must be random bits themselves. Each place gets its own."""
    return scramble(places * _GOLDEN + seeds)


def scramble(bits: UInt32[Any, "*any"]) -> UInt32[Any, "*any"]:
    """Two rounds of xor-shift and multiply, with MurmurHash3's constants."""
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
    return (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
