"""Converts annotated data of any known format to native JSONL, and says what it read.

python -m jaxslu.convert --input=data/nlu.yml --output=train.jsonl
python -m jaxslu.convert --input=train.csv --asr=whisper/ --output=train.jsonl
"""

from pathlib import Path

from absl import flags

from jaxslu import cli
from jaxslu.errors import UserError

command = cli.Command(__doc__)
FLAGS = command.flags
flags.DEFINE_string(
    "input",
    None,
    "A file, folder or glob; a built-in set such as atis:test; or tfds:NAME,split=test,text=utt.",
    flag_values=FLAGS,
)
flags.DEFINE_string(
    "output", None, "The .jsonl file to write. Without it, only the summary.", flag_values=FLAGS
)
flags.DEFINE_string(
    "asr",
    None,
    "Recogniser output to join, by id or else by line: plain lines, Kaldi text, SCTK trn, "
    "Whisper JSON or Amazon Transcribe JSON; a file, folder or glob.",
    flag_values=FLAGS,
)
flags.DEFINE_string(
    "recordings",
    None,
    "For rows without ids: a CSV or TSV table with the columns transcript and file.",
    flag_values=FLAGS,
)
flags.DEFINE_string("language", "en", "The language of the text.", flag_values=FLAGS)
flags.DEFINE_bool(
    "download", False, "Fetch a built-in set's missing files into $JAXSLU_DATA.", flag_values=FLAGS
)


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    if not FLAGS.input:
        raise UserError("name the data to read with --input=PATH")
    if FLAGS.recordings and not FLAGS.asr:
        raise UserError("--recordings pairs rows with the files of --asr, which is missing")

    from jaxslu.data import attach, reading, summary, write_corpus
    from jaxslu.data.public import Library
    from jaxslu.text import Normaliser

    normaliser = Normaliser(language=FLAGS.language)
    library = Library(download=FLAGS.download, language=FLAGS.language)
    if FLAGS.output:
        _check_output(Path(FLAGS.output), [f for _, f in reading.files_of(FLAGS.input, library)])
    with reading.paused_gc():
        corpus = reading.read_corpus(FLAGS.input, library, lossy=True)
        outcome = FLAGS.asr and attach.attach(corpus, FLAGS.asr, FLAGS.recordings, normaliser)
        report = summary.describe(corpus, outcome or None, normaliser)
        if FLAGS.output:
            write_corpus(FLAGS.output, corpus)
    print(report)


def _check_output(output: Path, inputs: list[Path]) -> None:
    if output.suffix.lower() != ".jsonl":
        raise UserError(f"--output={output}: the native format's files end in .jsonl")
    inputs = [*inputs, Path(FLAGS.asr)] if FLAGS.asr else inputs
    if output.exists() and any(file.exists() and output.samefile(file) for file in inputs):
        raise UserError(f"--output={output} is also an input, which would be lost; name a new file")


if __name__ == "__main__":
    command.run(main)
