"""Writes the synthetic music corpus again, with its hypotheses.

python -m tools.music_corpus --output=runs/music-corpus
"""

import os
from itertools import cycle
from pathlib import Path

from absl import flags

from jaxslu import cli
from jaxslu.asr.recognisers import Sphinx
from jaxslu.asr.round_trip import Speech, recognise
from jaxslu.asr.voices import VOICES
from jaxslu.data import Example, write_examples
from tools.music_corpus.grammar import read_grammar
from tools.music_corpus.splits import Corpus

command = cli.Command(__doc__)
_OUTPUT = flags.DEFINE_string(
    "output", "runs/music-corpus", "The folder to write.", flag_values=command.flags
)


def with_hypotheses(rows: list[Example], journal: Path, workers: int) -> list[Example]:
    """The voices take turns, and the search is narrow so that a quarter of the words go wrong."""
    speech = [Speech(row.text, voice) for row, voice in zip(rows, cycle(VOICES))]
    heard = recognise(speech, Sphinx(search="rough"), journal, workers)
    return [row._replace(asr=tuple(asr)) for row, asr in zip(rows, heard, strict=True)]


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    folder = Path(_OUTPUT.value)
    journal = folder / "hypotheses.partial"
    for split, rows in Corpus(read_grammar()).rows.items():
        write_examples(
            folder / f"{split}.jsonl", with_hypotheses(rows, journal, os.process_cpu_count() or 1)
        )
    journal.unlink()


if __name__ == "__main__":
    command.run(main)
