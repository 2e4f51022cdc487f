"""The built-in sets: their standard splits, joined with real recogniser output."""

import dataclasses
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path

from jaxslu.data import formats, joins
from jaxslu.data.corpus import Corpus
from jaxslu.data.example import Example
from jaxslu.data.formats import parallel
from jaxslu.data.recognisers import Recording, read_recordings
from jaxslu.data.split_names import SPLITS
from jaxslu.errors import DataError, UserError

logger = logging.getLogger(__name__)

# The paper's Alexa domains, as scenarios of MASSIVE and SLURP.
DOMAINS = {
    "music": ("music", "play", "audio"),
    "smarthome": ("iot",),
    "notifications": ("alarm", "calendar"),
    "shopping": ("lists", "takeaway"),
}
_SLURP_TEST = "slurp/test.jsonl"
_SLURP_HYPOTHESES = "slurp/multi_slurp_hermit_predictions.jsonl"


@dataclasses.dataclass(frozen=True)
class Library:
    """Where the public sets lie, and whether missing files may be fetched."""

    root: str | None = None  # None: $JAXSLU_DATA.
    download: bool = False
    language: str = "en"

    def folder(self) -> Path:
        root = self.root or os.environ.get("JAXSLU_DATA")
        if not root:
            raise UserError(
                "public data sets need a folder: set JAXSLU_DATA or --config.data.root; "
                "with --config.data.download=true, missing files are fetched into it"
            )
        return Path(root).expanduser()

    def files(self, name: str, split: str) -> list[Path]:
        """Every file that the split is made from."""
        if name == "music":
            return [Path(__file__).with_name("music") / f"{split}.jsonl"]
        from jaxslu.data import downloads  # Here, so that prediction never imports it.

        return downloads.require(self.folder(), _SETS[name][0](self, split), self.download)

    def available(self, name: str) -> dict[str, list[Path]]:
        """The files of each split that can be had. Some copies of a set have no training split."""
        found = {}
        for split in SPLITS:
            try:
                found[split] = self.files(name, split)
            except UserError as error:
                if split != "train" or self.download:
                    raise
                logger.warning("%s has no training rows: %s", name, error)
        return found

    def read(self, name: str, split: str) -> list[Example]:
        files = self.files(name, split)
        return _read(files[0]).examples if name == "music" else _SETS[name][1](files, split)


def _read(file: Path) -> Corpus:
    formats.read_file(file, corpus := Corpus())
    return corpus


def _hypotheses(path: Path) -> list[Recording]:
    """SpokenVec and SLURP publish theirs tokenised: `i 'd`, `< unk >`."""

    def untokenised(text: str) -> str:
        text = re.sub("< unk >|@@UNKNOWN@@", "<unk>", " ".join(text.split()))
        return re.sub(r" (n't|'(?:s|m|re|ve|ll|d))\b", r"\1", text)

    return [r._replace(asr=tuple(map(untokenised, r.asr))) for r in read_recordings(str(path))]


def _atis_files(library: Library, split: str) -> list[str]:
    # Phoneme-BERT's train and valid each mix ATIS's train and dev, so those are joined together.
    ours = ["test"] if split == "test" else ["train", "dev"]
    theirs = [part.replace("dev", "valid") for part in ours]
    return [f"atis/{part}/{name}" for part in ours for name in parallel.NAMES] + [
        f"atis_phonemebert/{part}/{name}"
        for part in theirs
        for name in ("text_original.txt", "en.classification.txt")
    ]


def _atis(files: list[Path], split: str) -> list[Example]:
    texts = (file for file in files if file.name == parallel.TEXT)
    rows = [(file.parent.name, example) for file in texts for example in _read(file).examples]
    keyed = []
    for path in (file for file in files if file.name == "en.classification.txt"):
        references = parallel.stripped_lines(path.with_name("text_original.txt"))
        heard = joins.by_line(len(references), read_recordings(str(path)), str(path))
        keyed += [(text, own) for text, (own,) in zip(references, heard.partners, strict=True)]
    joined = joins.deal([example.text for _, example in rows], keyed)
    return [joined.rows(i, example)[0] for i, (part, example) in enumerate(rows) if part == split]


def _snips_files(library: Library, split: str) -> list[str]:
    hypotheses = f"snips_spokenvec/snips_tts_asr/{'valid' if split == 'dev' else split}.csv"
    return [*(f"snips/{split}/{name}" for name in parallel.NAMES), hypotheses]


def _snips(files: list[Path], split: str) -> list[Example]:
    examples = _read(files[0]).examples
    keyed = ((recording.id, recording) for recording in _hypotheses(files[-1]))
    return joins.deal([str(line) for line in range(len(examples))], keyed).all_rows(examples)


def _slurp_files(library: Library, split: str) -> list[str]:
    if split == "test":
        return [_SLURP_TEST, _SLURP_HYPOTHESES]
    return ["slurp/devel.jsonl" if split == "dev" else "slurp/train.jsonl"]


def _slurp(files: list[Path], split: str) -> list[Example]:
    examples = _read(files[0]).examples
    return _with_slurp_recordings(examples, *files) if split == "test" else examples


def _with_slurp_recordings(examples: list[Example], test: Path, heard: Path) -> list[Example]:
    ids = [example.id for example in examples]
    return joins.by_name(ids, _read(test).recordings, _hypotheses(heard)).all_rows(examples)


def _massive_files(library: Library, split: str) -> list[str]:
    from jaxslu.data import downloads

    locale = downloads.massive_locale(library.language)
    whole, part = f"massive/{locale}.jsonl", f"massive/{locale}_{split}.jsonl"
    folder = library.folder()
    main = part if (folder / part).exists() and not (folder / whole).exists() else whole
    spoken = split == "test" and locale == "en-US"
    return [main, _SLURP_TEST, _SLURP_HYPOTHESES] if spoken else [main]


def _massive(files: list[Path], split: str) -> list[Example]:
    examples = _read(files[0]).select(split)
    if not examples:
        raise DataError(f"{files[0]}: no row has the partition {split!r}")
    return _with_slurp_recordings(examples, *files[1:]) if files[1:] else examples


# What names a split's files, and what reads them.
_SETS: dict[str, tuple[Callable[..., list[str]], Callable[..., list[Example]]]] = {
    "atis": (_atis_files, _atis),
    "snips": (_snips_files, _snips),
    "slurp": (_slurp_files, _slurp),
    "massive": (_massive_files, _massive),
}
NAMES = ("music", *_SETS)
