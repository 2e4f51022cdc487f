"""TensorFlow Datasets builders for the public sets. They need no TensorFlow."""

import hashlib
import importlib.util
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from jaxslu.data.files import digest
from jaxslu.data.public import Library
from jaxslu.errors import UserError

_SPLIT_NAMES = {"train": "train", "dev": "validation", "test": "test"}


def data_folder(data_dir: str | None) -> Path:
    """Where TFDS keeps prepared sets."""
    return Path(data_dir or os.environ.get("TFDS_DATA_DIR", "~/tensorflow_datasets")).expanduser()


class _PublicSet(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Reads `library`'s files. Empty strings stand for a missing id or domain."""

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, library: Library | None = None, data_dir: str | None = None) -> None:
        if importlib.util.find_spec("array_record") is None:
            raise UserError(f"tfds:{self.name} needs array_record; `{self.name}:test` does not")
        self.library = library or Library()
        self.files = self.library.available(self.name)
        content = [(split, digest(file)) for split, files in self.files.items() for file in files]
        # TFDS serves old rows for as long as name and version stay, so content names the folder.
        key = hashlib.sha256(repr(content).encode()).hexdigest()[:16]
        folder = data_folder(data_dir)
        # TFRecord needs TensorFlow, and the Parquet writer of TFDS 4.9 drops rows.
        super().__init__(data_dir=folder / "jaxslu" / key, file_format="array_record")

    def _info(self) -> tfds.core.DatasetInfo:
        text, features = tfds.features.Text, tfds.features
        slot = {"start": np.int32, "end": np.int32, "type": text()}
        columns = {name: text() for name in ("id", "domain", "text", "intent")}
        return tfds.core.DatasetInfo(
            builder=self,
            description=self.__doc__,
            features=features.FeaturesDict(
                {**columns, "slots": features.Sequence(slot), "asr": features.Sequence(text())}
            ),
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Any]:
        return {_SPLIT_NAMES[split]: self._generate_examples(split) for split in self.files}

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        for index, example in enumerate(self.library.read(self.name, split)):
            slots = [{"start": s.start, "end": s.end, "type": s.type} for s in example.slots or ()]
            texts = {key: getattr(example, key) or "" for key in ("id", "domain", "text", "intent")}
            yield index, {**texts, "slots": slots, "asr": list(example.asr)}


class Atis(_PublicSet):
    """ATIS (Hemphill et al., 1990) with Phoneme-BERT's hypotheses (Sundararaman et al., 2021)."""


class Snips(_PublicSet):
    """SNIPS (Coucke et al., 2018) with SpokenVec's hypotheses (Huang and Chen, 2020)."""


class Slurp(_PublicSet):
    """SLURP (Bastianelli et al., 2020). Test has a row for each recording."""


class Massive(_PublicSet):
    """One locale of MASSIVE (FitzGerald et al., 2022). In English, with SLURP hypotheses."""


BUILDERS = {builder.name: builder for builder in (Atis, Snips, Slurp, Massive)}
