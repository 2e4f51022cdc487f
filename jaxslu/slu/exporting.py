"""A model as one StableHLO program with its weights, for servers that have only JAX.

docs/export.md is the contract.
"""

import json
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from etils import epath
from jax import Array, export

from jaxslu import __version__
from jaxslu.batches.words import Distinct, WordBatch
from jaxslu.data.vocabulary import bio_tags
from jaxslu.encoders.contract import Portable
from jaxslu.errors import UserError
from jaxslu.models.params import TABLE, Params
from jaxslu.runtime.compiling import at_precision
from jaxslu.slu.calibration import softmax
from jaxslu.slu.linear import LINEAR, Linear
from jaxslu.slu.network import Lattice, Network
from jaxslu.slu.spec import Spec
from jaxslu.store import SavedModel
from jaxslu.store.writing import write_together

PROGRAM, VOCABULARY, TOKENIZER = "model.jax_export", "vocabulary.json", "tokenizer.json"
PLATFORMS = ("cpu", "cuda", "rocm", "tpu")

Results = dict[str, Array]


def export_model(saved: SavedModel, folder: Path) -> list[Path]:
    """Writes to a new or empty folder, or over an earlier export. Returns the files."""
    if folder.exists() and any(folder.iterdir()) and not (folder / PROGRAM).exists():
        raise UserError(f"--output={folder} is not empty and holds no export; name a new folder")
    spec = Spec.from_json(saved.spec)
    portable = spec.encoder.portable()
    files = {
        PROGRAM: bytes(_program(spec, portable, saved.weights).serialize()),
        VOCABULARY: json.dumps(_vocabulary(spec) | portable.vocabulary).encode(),
    }
    if portable.tokenizer:
        files[TOKENIZER] = portable.tokenizer.encode()
    write_together(epath.Path(folder), files)
    if TOKENIZER not in files:
        (folder / TOKENIZER).unlink(missing_ok=True)  # An earlier export's.
    return [folder / name for name in files]


def _program(spec: Spec, portable: Portable, weights: Params) -> export.Exported:
    network = spec.network(spec.encoder.network())

    def answer(*inputs: Array) -> Any:
        words, arrays = portable.read(*inputs[:-1]), jax.tree.map(jnp.asarray, weights)
        distinct = Distinct.of(words.distinct.ids, arrays[TABLE], words.distinct.chars)
        words, variables = words._replace(distinct=distinct), {"params": arrays["network"]}
        linear = Linear(**arrays[LINEAR]) if LINEAR in arrays else None
        return network.apply(variables, spec, linear, words, inputs[-1], method=_answer)

    scope = export.SymbolicScope([f"time <= {spec.encoder.most_positions}"])
    last = "batch, grams" if LINEAR in weights else "batch"
    shapes = (export.symbolic_shape(shape, scope=scope) for shape in (*portable.shapes, last))
    inputs = (jax.ShapeDtypeStruct(shape, jnp.int32) for shape in shapes)
    return export.export(jax.jit(at_precision(answer)), platforms=PLATFORMS)(*inputs)


def _linear_logits(linear: Linear, keys: Array, summaries: Array) -> Array:
    """As `Linear.logits`, on rows of keys that are padded with 0."""
    places, is_odd = linear.grams.find(keys), keys % 2 == 1
    values = jnp.where(keys > 0, linear.rarities[places], 0)
    odd, even = ((values**2 * own).sum(axis=1, keepdims=True) for own in (is_odd, ~is_odd))
    values /= jnp.sqrt(2 * jnp.where(is_odd, odd, even) + 1e-12)
    rows = linear.by_gram.at[places].get(mode="fill", fill_value=0)
    by_grams = jnp.einsum("bg,bgi->bi", values, rows)
    return by_grams + summaries @ linear.by_summary + linear.bias[None]


def _answer(
    network: Network, spec: Spec, linear: Linear | None, words: WordBatch, last: Array
) -> Results:
    (logits, emissions, summaries), results = network(words), {}
    if linear is not None:
        logits = spec.calibration.blended_logits(logits, _linear_logits(linear, last, summaries))
        results["intents"] = softmax(logits)[:, :-1]
    elif logits is not None:
        results["intents"] = softmax(spec.calibration.intent_logits(logits, words.lengths, last))
    if emissions is not None:
        anything = jnp.ones((emissions.shape[0], network.slot_types), bool)
        tagged = network.tag(Lattice(emissions, words.lengths, anything))
        tags, ends, posteriors = (part[:, 0] for part in tagged[:3])
        begins = (tags > 0) & (tags % 2 == 1)
        results["tags"], results["slot_ends"] = tags, jnp.where(begins, ends, 0)
        confidences = spec.calibration.slot_confidence(posteriors)
        results["slot_confidences"] = jnp.where(begins, confidences, 0)
    return results


def _vocabulary(spec: Spec) -> dict[str, Any]:
    return {
        "written_by": __version__,
        "jax_version": jax.__version__,
        "normaliser": spec.normaliser.to_json(),
        "cased": spec.cased,
        "max_time": spec.encoder.most_positions,
        "intents": spec.intents,
        "tags": bio_tags(spec.slot_types),
        "synonyms": spec.synonyms,
        "familiar_words": spec.familiar_words,
        "blended": spec.blended,
        "threshold": spec.calibration.threshold,
    }
