"""Format 1 has no checksums, so its weights are held against the sizes in its manifest."""

from typing import Any

import numpy as np

# An array's shape, with None for a size that follows from the others; None if it must be absent.
Shapes = dict[str, tuple[int | None, ...] | None]


def misfit(task: str, spec: dict[str, Any], arrays: dict[str, np.ndarray]) -> str | None:
    """Why these cannot be the weights that were saved with `spec`, if that shows."""
    for name, wanted in _shapes(task, spec).items():
        found = arrays[name].shape if name in arrays else None
        if found is None or wanted is None:
            if found != wanted:
                return f"{name} is {'missing' if wanted else 'unexpected'}"
        elif any(size not in (None, own) for size, own in zip(wanted, found, strict=False)):
            return f"{name} has the shape {found}"
    blank = (name for name, array in arrays.items() if name.endswith("kernel") and not array.any())
    return next((f"{name} is all zeros" for name in blank), None)


def _shapes(task: str, spec: dict[str, Any]) -> Shapes:
    if spec.get("method") == "trigram":
        return {"1/keys": (None,)}
    heads: Shapes = {"marks/bias": (None,)}
    if task == "slu":
        intents, slots = len(spec["intents"]), len(spec["slot_types"])
        heads = {
            "intent_head/logits/bias": (intents,) if intents else None,
            "crf/start": (2 * slots + 1,) if slots else None,
            "context/bias": None,
        }
    elif task == "extraction":
        heads = {
            "crf/start": (2 * len(spec["labels"]) + 1,),
            "context/recurrent": (2, spec["units"]),
            "scorer/logits/kernel": (spec["pair_size"], len(spec["relations"]) + 1),
            "scorer/prior": (len({label[0] for label in spec["labels"]}),),
        }
    encoder = spec["encoder"]
    network = heads | {f"encoder/{name}": shape for name, shape in _encoder(encoder).items()}
    rows = encoder.get("table_rows") or len(encoder["words"]) + 1
    return {f"network/{name}": shape for name, shape in network.items()} | {"table": (rows,)}


def _encoder(encoder: dict[str, Any]) -> Shapes:
    sizes = encoder["sizes"]
    if encoder["kind"] == "bert":
        return {
            "layers/widen/kernel": (sizes["layers"], sizes["size"], sizes["hidden"]),
            "positions": (sizes["positions"],),
        }
    return {
        "chars/Embed_0/embedding": (len(encoder["alphabet"]) + 2, sizes["char_size"]),
        "chars/filters/bias": (sizes["char_filters"],),
        f"layer_{sizes['layers'] - 1}/recurrent": (2, sizes["units"]),
        f"layer_{sizes['layers']}/recurrent": None,
    }
