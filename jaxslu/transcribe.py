"""Copies utterances or documents, with a recogniser's hypotheses. See docs/hypotheses.md.

  jaxslu transcribe --input=train.jsonl --output=heard.jsonl                  # speaks the text
  jaxslu transcribe --input=train.jsonl --output=heard.jsonl --audio=wavs --recogniser=whisper
  jaxslu transcribe --input=train.jsonl --output=heard.jsonl --recogniser=simulated --wer=0.2

After an interruption, the same command goes on where it stopped.
"""

import logging
import os
from pathlib import Path

from jaxslu import cli
from jaxslu.asr import recognisers, takes, utterances, voices
from jaxslu.asr.takes import Take
from jaxslu.data.corpus import Rows, write_corpus
from jaxslu.data.documents.files import holds_documents, read_collection
from jaxslu.data.overwriting import protect_inputs
from jaxslu.data.reading import read_corpus
from jaxslu.errors import UserError
from jaxslu.shards import Shard, parse_shard
from jaxslu.text import Normaliser, wer

logger = logging.getLogger("jaxslu.transcribe")

_REAL = ("pocketsphinx", "whisper")
# The flags that only some recognisers read.
_READ_BY = {
    **dict.fromkeys(("audio", "voices", "nbest", "workers"), _REAL),
    **dict.fromkeys(("wer", "pairs", "variants", "seed"), ("simulated",)),
    **dict.fromkeys(("model", "window"), ("whisper",)),
    "search": ("pocketsphinx",),
}

command = cli.Command(__doc__)
FLAGS = command.flags
command.text("input", None, "Utterances or documents, in any readable format.", required=True)
command.text("output", None, "The JSONL file to write.", required=True)
command.choice("recogniser", _REAL[0], [*_REAL, "simulated"], "What makes the hypotheses.")
command.text("language", "en", "The language of the text.")
command.text("shard", "0/1", "I/N: only part I, from 0, of N parts of the rows.")
command.text("audio", None, "A folder of recordings, each named after a row's id.")
command.words("voices", "slt,awb,kal16,rms", "Without --audio, who speaks each row.")
command.choice("search", "full", ["full", "quick", "rough"], "How widely pocketsphinx searches.")
command.text("model", "openai/whisper-small", "Whisper's hub name or folder.")
# With less than 15 s, Whisper repeats itself.
command.integer("window", 30, "Seconds that Whisper pads a recording to.", 15, 30)
command.integer("nbest", 5, "The most hypotheses for a recording.", 1, 100)
command.integer(
    "workers", None, "Processes; by default one a core, or one in all for Whisper.", 1, 1024
)
command.number("wer", 0.25, "The word error rate to simulate.")
command.text("pairs", None, "Learn errors from this data's hypotheses, not --input's.")
command.integer("variants", 1, "Simulated rows for each row.", 1, 1000)
command.integer("seed", 0, "Of simulated errors.")


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    _refuse_unread_flags()
    shard, normaliser = parse_shard(FLAGS.shard), Normaliser(FLAGS.language)
    output = Path(FLAGS.output)
    if output.suffix.lower() != ".jsonl" or output.is_dir():
        raise UserError(f"--output={output}: name a file that ends in .jsonl")
    audio = FLAGS.audio if output.is_symlink() else None  # No other .jsonl can be a recording.
    protect_inputs("--output", output, [FLAGS.input, FLAGS.pairs, FLAGS.model, audio])
    journal = output.with_name(f".{output.name}.journal")
    data = _read(FLAGS.input)
    if any(row.asr for row in data.examples):
        logger.info("In %s, new hypotheses take the place of those in %s.", output, FLAGS.input)
    if FLAGS.recogniser == "simulated":
        done, kind = _simulate(data, shard, normaliser), "simulated hypotheses"
    else:
        done, kind = _recognise(data, shard, normaliser, journal), "hypotheses"
    data.examples = rows = [take.row for take in done]
    data.splits = [data.splits[take.number] for take in done]
    write_corpus(output, data)
    journal.unlink(missing_ok=True)
    said = [normaliser.forms(row.text) for row in rows if row.asr]
    rate = wer(said, [normaliser.forms(row.asr[0]) for row in rows if row.asr])
    print(f"{output}: {len(rows):,} rows, {len(said):,} with {kind}, WER {rate:.1%}")


def _refuse_unread_flags() -> None:
    for name, readers in _READ_BY.items():
        if FLAGS[name].present and FLAGS.recogniser not in readers:
            raise UserError(f"--{name} needs --recogniser={' or '.join(readers)}")
    if FLAGS.audio and FLAGS["voices"].present:
        raise UserError("give --audio for your recordings or --voices to speak the text, not both")


def _read(path: str) -> Rows:
    corpus = read_collection(path) if holds_documents(path) else read_corpus(path)
    corpus.log_notes()
    return corpus


def _training(corpus: Rows) -> list:
    """What a simulator may learn from: test data must not reach training."""
    return corpus.select("train") or corpus.examples


def _simulate(data: Rows, shard: Shard, normaliser: Normaliser) -> list[Take]:
    teacher = _read(FLAGS.pairs) if FLAGS.pairs else data
    if pairs := utterances.real_pairs(_training(teacher), normaliser):
        logger.info("Learning confusions from %d real hypotheses.", len(pairs))
    elif FLAGS.pairs:
        raise UserError(f"--pairs={FLAGS.pairs} has no real hypotheses; add them with `convert`")
    simulator = utterances.simulator_for(_training(data), FLAGS.wer, normaliser, pairs)
    part = shard.take(takes.takes_of(data.examples))
    return list(takes.simulated(part, simulator, normaliser, FLAGS.variants, FLAGS.seed))


def _recognise(data: Rows, shard: Shard, normaliser: Normaliser, journal: Path) -> list[Take]:
    language, whisper = normaliser.language, FLAGS.recogniser == "whisper"
    if language != "en" and not (whisper and FLAGS.audio):
        raise UserError(
            f"flite and pocketsphinx know only English: for --language={FLAGS.language}, give"
            " --audio with --recogniser=whisper, or use --recogniser=simulated"
        )
    recogniser = (
        recognisers.Whisper(FLAGS.model, FLAGS.nbest, language, FLAGS.window)
        if whisper
        else recognisers.Sphinx(FLAGS.nbest, FLAGS.search)
    )
    whole = takes.takes_of(data.examples)
    if FLAGS.audio:
        part = shard.take(takes.recorded(whole, Path(FLAGS.audio)))
    else:
        voices.require_voices(FLAGS.voices)
        part = takes.spoken(shard.take(whole), FLAGS.voices, normaliser)
    # One Whisper uses every core, and a copy of it for each could exhaust the memory.
    workers = FLAGS.workers or (1 if whisper else os.process_cpu_count() or 1)
    return takes.heard(part, recogniser, journal, workers)


if __name__ == "__main__":
    command.run(main)
