"""A folder whose `seq.in`, `seq.out` and `label` hold words, tags and intents, line by line."""

from pathlib import Path

from jaxslu.data.corpus import Corpus
from jaxslu.data.example import Example
from jaxslu.data.files import read_lines
from jaxslu.data.labels import intent_label
from jaxslu.data.slots import check_length, from_tags
from jaxslu.errors import DataError

TEXT, TAGS, INTENTS = NAMES = "seq.in", "seq.out", "label"


def is_member(file: Path) -> bool:
    return file.name in NAMES and file.with_name(TEXT).exists()


def files(folder: Path) -> list[Path]:
    return [folder / name for name in NAMES if (folder / name).is_file()]


def read(folder: Path, corpus: Corpus) -> None:
    columns = {path.name: stripped_lines(path) for path in files(folder)}
    (fewest, short), *_, (most, long) = sorted([(len(v), k) for k, v in columns.items()] * 2)
    if fewest < most:
        raise DataError(
            f"{folder / short}:{fewest + 1}: the file ends after {fewest:,} lines, but {long} has "
            f"{most:,}; they need one line for each utterance"
        )
    text_path, tags_path = folder / TEXT, folder / TAGS
    for index, text in enumerate(columns[TEXT]):
        if not any(lines[index] for lines in columns.values()):
            continue
        source, slots, intent = f"{text_path}:{index + 1}", None, None
        check_length(text, source)
        if TAGS in columns:
            tags = columns[TAGS][index].split()
            text, slots = from_tags(text.split(), tags, f"{tags_path}:{index + 1}", text)
        if INTENTS in columns and not (intent := intent_label(columns[INTENTS][index])):
            raise DataError(f"{folder / INTENTS}:{index + 1}: the line is empty; write the intent")
        corpus.add(Example(text, intent, slots, source=source))


def stripped_lines(path: Path) -> list[str]:
    """All but the empty ones at the end."""
    return "\n".join(line.strip() for _, line in read_lines(path)).rstrip("\n").split("\n")
