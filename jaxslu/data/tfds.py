"""Reads `tfds:NAME,split=test,text=utt`: a prepared TensorFlow Datasets set, without TensorFlow."""

import contextlib
import os
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow_datasets as tfds

from jaxslu.data.builders import BUILDERS, data_folder
from jaxslu.data.corpus import Corpus
from jaxslu.data.files import expecting
from jaxslu.data.formats.json_rows import add_record
from jaxslu.data.labels import fields_among
from jaxslu.data.public import Library
from jaxslu.data.slots import from_tags
from jaxslu.data.split_names import split_named
from jaxslu.errors import DataError, UserError

_FIELDS = ("text", "intent", "tags", "slots", "asr", "id", "group", "domain")


def files_of(path: str, library: Library) -> list[tuple[str, Path]]:
    builder, options = _open(path, library)
    files = sorted(file for file in Path(builder.data_dir).iterdir() if file.is_file())
    options.pop("data_dir", None)
    return [(f"{sorted(options.items())} {file.name}", file) for file in files]


def read(path: str, library: Library, corpus: Corpus) -> None:
    builder, options = _open(path, library)
    features = builder.info.features
    columns = _columns(features, options, path)
    splits = _splits(list(builder.info.splits), options.get("split"), path)
    for split in splits:
        number = 0
        for number, row in enumerate(_rows(builder, split), 1):
            source = f"{path.partition(',')[0]}:{split} row {number}"
            with expecting("a row that fits the feature mapping", source):
                record = {field: _plain(row[key], features[key]) for field, key in columns.items()}
                _add_slots(record, source)
            record["split"] = split_named(split) if len(splits) > 1 else None
            add_record(record, source, corpus)
        if number != (expected := builder.info.splits[split].num_examples):
            raise DataError(
                f"{builder.data_dir}: {split} holds {number:,} of its {expected:,} rows; "
                "prepare the set again, with file_format=array_record"
            )


def _open(path: str, library: Library) -> tuple[Any, dict[str, str]]:
    name, *pairs = (part.strip() for part in path.removeprefix("tfds:").split(","))
    options = {key.strip(): value.strip() for key, _, value in (p.partition("=") for p in pairs)}
    for key, value in options.items():
        if key not in (*_FIELDS, "split", "data_dir") or not value:
            raise UserError(
                f"{path}: cannot read the option {key!r}; write split=NAME, data_dir=FOLDER, or "
                f"FIELD=FEATURE with a field of {', '.join(_FIELDS)}"
            )
    data_dir = data_folder(options.get("data_dir"))
    if name not in BUILDERS:
        return tfds.builder_from_directory(_prepared_folder(name, data_dir)), options
    builder = BUILDERS[name](library, str(data_dir))
    with contextlib.redirect_stdout(sys.stderr):  # TFDS prints its progress.
        builder.download_and_prepare(
            download_config=tfds.download.DownloadConfig(try_download_gcs=False)
        )
    return builder, options


def _prepared_folder(name: str, data_dir: Path) -> Path:
    """Found on the local disk alone: `tfds.builder` may ask cloud storage about a name."""
    stem, _, version = name.partition(":")
    folder = data_dir / stem
    for pattern in (".", version or "*", f"*/{version or '*'}"):
        for base in (folder, Path(stem)):
            found = [info.parent for info in base.glob(f"{pattern}/dataset_info.json")]
            found = [path for path in found if "incomplete" not in path.name]
            if len(configs := sorted({path.parent.name for path in found})) > 1:
                raise UserError(f"tfds:{name} has the configs {configs}; write tfds:{stem}/CONFIG")
            if found:
                return max(found, key=lambda path: [n.zfill(9) for n in path.name.split(".")])
    raise DataError(
        f"tfds:{name}: not prepared under {data_dir}; run `tfds build {stem}`, or name its folder "
        "with TFDS_DATA_DIR or data_dir=FOLDER"
    )


def _columns(features: Any, options: dict[str, str], path: str) -> dict[str, str]:
    """The feature of each field: as the options say, else by its usual names."""
    names = tuple(features.keys()) if hasattr(features, "keys") else ()
    columns = {f: key for f, key in fields_among(names).items() if f in _FIELDS}
    if columns.get("slots", "slots") != "slots":
        columns["tags"] = columns.pop("slots")
    chosen = {field: key for field, key in options.items() if field in _FIELDS}
    columns = {field: key for field, key in columns.items() if key not in chosen.values()} | chosen
    for field, key in ({"text": "text"} | columns).items():
        if key not in names:
            raise UserError(
                f"{path}: there is no feature {key!r}; add {field}=FEATURE to the path or to "
                f"data.features, with one of {', '.join(names)}"
            )
    return columns


def _splits(names: list[str], wanted: str | None, path: str) -> list[str]:
    if wanted is None:
        found = names if len(names) == 1 else [name for name in names if split_named(name)]
    elif wanted in names:
        found = [wanted]
    else:
        found = [name for name in names if split_named(name) == (split_named(wanted) or "")]
    if not found:
        raise UserError(f"{path}: add split=NAME to the path, with one of {', '.join(names)}")
    return found


def _rows(builder: Any, split: str) -> Iterator[dict[str, Any]]:
    if builder.info.file_format not in (None, tfds.core.FileFormat.TFRECORD):
        yield from builder.as_data_source(split=split)
        return
    # TFDS's default format, which it reads only through TensorFlow. Each record is its length,
    # a checksum, the data and another checksum.
    for name in builder.info.splits[split].filenames:
        with Path(builder.data_dir, name).open("rb") as stream:
            while header := stream.read(12):
                size = struct.unpack("<Q", header[:8].ljust(8, b"\xff"))[0]
                if stream.tell() + size + 4 > os.fstat(stream.fileno()).st_size:
                    raise DataError(f"{stream.name}: the file is cut short; prepare the set again")
                yield builder.info.features.deserialize_example_np(stream.read(size + 4)[:-4])


def _plain(value: Any, feature: Any) -> Any:
    """A feature's value as JSON would hold it, with class names in place of their numbers."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(item, feature[key]) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, feature) for item in value]
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, int) and hasattr(feature, "int2str"):
        return feature.int2str(value) if value >= 0 else None  # Hidden test labels are -1.
    return value


def _add_slots(record: dict[str, Any], source: str) -> None:
    """Brings tokens, tags, and slots stored column by column, to the native form."""
    text, slots = record["text"], record.get("slots")
    words = text if isinstance(text, list) else text.split()
    record["text"] = " ".join(words) if isinstance(text, list) else text
    if "tags" in record:
        tags = record.pop("tags")
        tags = tags.split() if isinstance(tags, str) else tags
        record["text"], record["slots"] = from_tags(words, tags, source, record["text"])
    elif isinstance(slots, dict):
        rows = zip(*slots.values(), strict=True)
        record["slots"] = [dict(zip(slots, row, strict=True)) for row in rows]
