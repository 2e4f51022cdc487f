"""From a config to training arrays and dev and test rows, through the cache."""

import functools
import json
import logging
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jaxslu.asr import nbest
from jaxslu.batches.cache import cached
from jaxslu.batches.words import require_short
from jaxslu.config import Config
from jaxslu.data import Example, Slot
from jaxslu.data.reading import paused_gc
from jaxslu.slu.encoding import Encoded, encode
from jaxslu.slu.rows import fingerprint, load_splits
from jaxslu.text import Normaliser

log = logging.getLogger(__name__)

SIMULATOR_ROWS = 100_000  # Enough for the simulator to learn a vocabulary and its confusions.


class Prepared(NamedTuple):
    corpus: Encoded
    dev: list[Example]
    test: list[Example]
    synonyms: dict[str, dict[str, str]]
    simulated: int  # Training rows whose hypotheses are simulated.


def prepare(config: Config) -> Prepared:
    """The seed plays no part, so that all the runs of a sweep share one preparation."""
    may_simulate = config.loss.uses_hypotheses or config.compare_baseline
    key = [fingerprint(config.data), vars(config.data), vars(config.asr), _rule(config)]
    return _open(cached([*key, may_simulate], functools.partial(_write, config, may_simulate)))


def _rule(config: Config) -> str:
    return "tem" if config.loss.pseudo_labels == "tem" else "eem"


@functools.lru_cache(maxsize=1)
def _open(folder: Path) -> Prepared:
    held = json.loads((folder / "held.json").read_text())
    dev, test = ([_revived(Example(*row)) for row in held.pop(name)] for name in ("dev", "test"))
    prepared = Prepared(Encoded.open(folder), dev, test, **held)
    _describe(prepared)
    return prepared


def _revived(row: Example) -> Example:
    """As it was before JSON made lists of its tuples. No reader sees it twice."""
    slots = None if row.slots is None else tuple(Slot(*slot) for slot in row.slots)
    return row._replace(slots=slots, asr=tuple(row.asr))


@paused_gc()
def _write(config: Config, may_simulate: bool, folder: Path) -> None:
    normaliser, asr = Normaliser(config.data.language), config.asr
    train, dev, test, synonyms = load_splits(config.data)
    if asr.source == "simulated":
        train, dev = ([row._replace(asr=()) for row in rows] for rows in (train, dev))
    lacking = sum(not row.asr for row in train)
    simulate = may_simulate and lacking > 0 and (asr.source == "mixed" or lacking == len(train))
    corrupt = _Corrupter(train, normaliser, asr.wer) if simulate else None

    def hypotheses(row: Example, words: list[str]) -> Sequence[list[str]]:
        heard = [normaliser.forms(text) for text in row.asr]
        if corrupt and not heard:
            heard = [corrupt(words) for _ in range(asr.variants)]
        return nbest.choose(words, heard, asr.choice, asr.variants)

    encode(train, normaliser, hypotheses, _rule(config)).save(folder)
    held: dict[str, object] = {"synonyms": synonyms}
    held["simulated"] = sum(row.simulated for row in train) + lacking * simulate
    for name, rows in {"dev": dev, "test": test}.items():
        if asr.test_choice != "first":
            rows = [_with_one_hypothesis(row, normaliser, asr.test_choice) for row in rows]
        for row in rows:
            for text in (row.text, *row.asr):
                require_short(normaliser.forms(text), row.source)
        if corrupt and not any(row.asr for row in rows):
            rows = [corrupt.example(row) for row in rows]
        held[name] = rows
    (folder / "held.json").write_text(json.dumps(held))


def _with_one_hypothesis(row: Example, normaliser: Normaliser, choice: str) -> Example:
    heard = [normaliser.forms(text) for text in row.asr]
    chosen = nbest.choose(normaliser.forms(row.text), heard, choice, 1)
    return row._replace(asr=tuple(row.asr[heard.index(words)] for words in chosen))


class _Corrupter:
    """The error simulator, set up on the training rows alone."""

    def __init__(self, train: list[Example], normaliser: Normaliser, wer: float) -> None:
        from jaxslu.asr.simulator import Simulator

        self.forms, self.rng = normaliser.forms, random.Random(0)
        real = [row for row in train if row.asr and not row.simulated]
        self.simulator = Simulator(
            [self.forms(row.text) for row in self._sample(train)],
            wer,
            pairs=[(self.forms(row.text), self.forms(row.asr[0])) for row in self._sample(real)],
            language=normaliser.language,
        )

    def __call__(self, words: list[str]) -> list[str]:
        return self.simulator.corrupt(words, self.rng)

    def example(self, row: Example) -> Example:
        return row._replace(asr=(" ".join(self(self.forms(row.text))),), simulated=True)

    def _sample(self, rows: list[Example]) -> list[Example]:
        return rows if len(rows) <= SIMULATOR_ROWS else self.rng.sample(rows, SIMULATOR_ROWS)


def _describe(prepared: Prepared) -> None:
    corpus, dev, test, _, simulated = prepared
    rows, heard = len(corpus.arrays.heard), int((corpus.arrays.heard > 0).sum())
    log.info(
        f"{rows:,} training rows ({heard - simulated:,} with real hypotheses, {simulated:,} with "
        f"simulated ones), {len(dev):,} dev, {len(test):,} test; "
        f"{len(corpus.intents)} intents, {len(corpus.slot_types)} slot types."
    )
    offsets = corpus.arrays.offsets
    if empty := int((offsets[1 : rows + 1] == offsets[:rows]).sum()):
        log.warning(f"{empty:,} training rows have no words, so their transcripts teach nothing.")
    if corpus.awkward:
        log.warning(
            f"{len(corpus.awkward):,} training rows have a slot with no word of its own (first: "
            f"{corpus.awkward[0]}), so they teach their intent but not their slots."
        )
