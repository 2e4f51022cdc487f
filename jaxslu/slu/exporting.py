"""A model as one StableHLO program with its weights, for servers that have only JAX.

docs/export.md is the contract.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from etils import epath
from jax import Array, export

from jaxslu import __version__
from jaxslu.batches.words import Distinct, Pieces, WordBatch
from jaxslu.data.vocabulary import WORD_CHARACTERS, bio_tags, spell
from jaxslu.encoders.transformer.spec import BertSpec
from jaxslu.errors import UserError
from jaxslu.models.params import TABLE, Params
from jaxslu.slu.calibration import softmax
from jaxslu.slu.network import Lattice, Network
from jaxslu.slu.spec import Spec
from jaxslu.store import SavedModel, write_together

PROGRAM, VOCABULARY, TOKENIZER = "model.jax_export", "vocabulary.json", "tokenizer.json"
PLATFORMS = ("cpu", "cuda", "rocm", "tpu")

Results = dict[str, Array]


def export_model(saved: SavedModel, folder: Path) -> list[Path]:
    """Writes to a new or empty folder, or over an earlier export. Returns the files."""
    if folder.exists() and any(folder.iterdir()) and not (folder / PROGRAM).exists():
        raise UserError(f"--output={folder} is not empty and holds no export; name a new folder")
    spec = Spec.from_json(saved.spec)
    files = {
        PROGRAM: bytes(_program(spec, saved.weights).serialize()),
        VOCABULARY: json.dumps(_vocabulary(spec)).encode(),
    }
    if isinstance(spec.encoder, BertSpec):
        # Published files pad and truncate, which would spoil a word's pieces.
        tokenizer = json.loads(spec.encoder.tokenizer) | {"padding": None, "truncation": None}
        files[TOKENIZER] = json.dumps(tokenizer).encode()
    write_together(epath.Path(folder), files)
    if TOKENIZER not in files:
        (folder / TOKENIZER).unlink(missing_ok=True)  # An earlier export's.
    return [folder / name for name in files]


def _program(spec: Spec, weights: Params) -> export.Exported:
    network = spec.network(spec.encoder.module())

    def answer(words: WordBatch, novel: Array) -> Results:
        variables = {"params": jax.tree.map(jnp.asarray, weights["network"])}
        return network.apply(variables, spec, words, novel, method=_answer)  # type: ignore[return-value]

    def from_words(words: Array, characters: Array, lengths: Array, novel: Array) -> Results:
        characters = characters.reshape(-1, WORD_CHARACTERS)
        return answer(WordBatch(_places(words), lengths, look_up(words, characters)), novel)

    def from_pieces(
        pieces: Array, counts: Array, firsts: Array, lengths: Array, novel: Array
    ) -> Results:
        distinct = look_up(pieces + 1, None)  # The table's first row is for padding.
        return answer(WordBatch(_places(pieces), lengths, distinct, Pieces(counts, firsts)), novel)

    def look_up(ids: Array, characters: Array | None) -> Distinct:
        return Distinct(characters, ids.ravel(), jnp.asarray(weights[TABLE])[ids.ravel()])

    limit = f"time <= {spec.encoder.most_positions}"
    batch, time = export.symbolic_shape("batch, time", constraints=[limit])
    function: Callable[..., Any] = from_words
    shapes = [(batch, time), (batch, time, WORD_CHARACTERS), (batch,)]
    if isinstance(spec.encoder, BertSpec):
        function, shapes = from_pieces, [(batch, time), (batch,), (batch, time), (batch,)]
    inputs = (jax.ShapeDtypeStruct(shape, jnp.int32) for shape in [*shapes, (batch,)])
    return export.export(jax.jit(function), platforms=PLATFORMS)(*inputs)


def _places(ids: Array) -> Array:
    """Every position is a distinct word of its own."""
    return jnp.arange(ids.size).reshape(ids.shape)


def _answer(network: Network, spec: Spec, words: WordBatch, novel: Array) -> Results:
    (logits, emissions), results = network(words), {}
    if logits is not None:
        results["intents"] = softmax(spec.calibration.intent_logits(logits, words.lengths, novel))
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
    vocabulary = {
        "written_by": __version__,
        "jax_version": jax.__version__,
        "normaliser": spec.normaliser.to_json(),
        "max_time": spec.encoder.most_positions,
        "intents": spec.intents,
        "tags": bio_tags(spec.slot_types),
        "synonyms": spec.synonyms,
        "familiar_words": spec.familiar_words,
    }
    if isinstance(spec.encoder, BertSpec):
        blank = spec.encoder.speller([""])  # Its ids count from 1.
        opening, closing, unknown = (int(row) - 1 for row in (*blank.ends, *blank.ids))
        return vocabulary | {"opening": opening, "closing": closing, "unknown": unknown}
    words, letters = spec.encoder.words, spec.encoder.alphabet.items
    spelled = spell(letters, spec.encoder.alphabet)[:, 0]
    return vocabulary | {
        "words": dict(zip(words.items, words.ids(words.items).tolist(), strict=True)),
        "characters": dict(zip(letters, spelled.tolist(), strict=True)),
    }
