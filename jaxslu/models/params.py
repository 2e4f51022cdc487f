"""The shape of every network's weights."""

from typing import Any

# {"network": Linen parameters}, and under TABLE the word vectors if they are learned. A step
# reads and updates only the rows that its batch names; row 0, the unknown word, never changes.
Params = dict[str, Any]
TABLE = "table"
