"""Typed results as JSON holds them."""

import dataclasses
import math
from typing import Any

type Json = dict[str, Any]  # On its way to or from a file.


def as_json(tree: Any) -> Any:
    """Named tuples and dataclasses become objects, and NaN becomes null."""
    if dataclasses.is_dataclass(tree):
        tree = {field.name: getattr(tree, field.name) for field in dataclasses.fields(tree)}
    tree = tree._asdict() if hasattr(tree, "_asdict") else tree
    if isinstance(tree, dict):
        return {key: as_json(branch) for key, branch in tree.items()}
    if isinstance(tree, list | tuple):
        return list(map(as_json, tree))
    return None if isinstance(tree, float) and math.isnan(tree) else tree
