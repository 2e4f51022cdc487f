"""Converts annotated data of any known format to native JSONL, and says what it read.

python -m jaxslu.convert --input=data/nlu.yml --output=train.jsonl
python -m jaxslu.convert --input=train.csv --asr=whisper/ --output=train.jsonl
python -m jaxslu.convert --input=docred/dev.json --output=documents.jsonl
"""

from pathlib import Path
from typing import TYPE_CHECKING

from jaxslu import cli
from jaxslu.errors import UserError

if TYPE_CHECKING:
    from jaxslu.data.public import Library
    from jaxslu.text import Normaliser

command = cli.Command(__doc__)
FLAGS = command.flags
command.text(
    "input",
    None,
    "A file, folder or glob; a built-in set such as atis:test; or tfds:NAME,split=test,text=utt.",
)
command.text("output", None, "The .jsonl file to write. Without it, only the summary.")
command.text(
    "asr",
    None,
    "Recogniser output to join, by id or else by line: plain lines, Kaldi text, SCTK trn, "
    "or the files of Whisper, whisper.cpp, NeMo or Amazon Transcribe; a file, folder or glob.",
)
command.text(
    "recordings",
    None,
    "For rows without ids: a CSV or TSV table with the columns transcript and file.",
)
command.switch(
    "spoken", False, "For documents: one case and numerals spelled out, punctuation kept."
)
command.text("language", "en", "The language of the text.")
command.switch("download", False, "Fetch a built-in set's missing files into $JAXSLU_DATA.")


def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    if not FLAGS.input:
        raise UserError("name the data to read with --input=PATH")
    if FLAGS.recordings and not FLAGS.asr:
        raise UserError("--recordings pairs rows with the files of --asr, which is missing")

    from jaxslu.data.documents import holds_documents
    from jaxslu.text import Normaliser

    convert = _convert_documents if holds_documents(FLAGS.input) else _convert_utterances
    print(convert(Normaliser(language=FLAGS.language)))


def _convert_utterances(normaliser: "Normaliser") -> str:
    from jaxslu.data import attach, reading, summary, write_corpus
    from jaxslu.data.public import Library

    if FLAGS.spoken:
        raise UserError(f"--spoken is for documents, and {FLAGS.input} holds none; leave it out")
    library = Library(download=FLAGS.download, language=FLAGS.language)
    _check_output(library)
    with reading.paused_gc():
        corpus = reading.read_corpus(FLAGS.input, library, lossy=True)
        outcome = FLAGS.asr and attach.attach(corpus, FLAGS.asr, FLAGS.recordings, normaliser)
        corpus.cut_loops()
        report = summary.describe(corpus, outcome or None, normaliser)
        if FLAGS.output:
            write_corpus(FLAGS.output, corpus)
    return report


def _convert_documents(normaliser: "Normaliser") -> str:
    from jaxslu.data import summary
    from jaxslu.data.documents import files, joining, spoken

    _check_output()
    documents, outcome = files.read_documents(FLAGS.input), None
    if FLAGS.asr:
        documents, outcome = joining.with_hypotheses(
            documents, FLAGS.asr, FLAGS.recordings, normaliser
        )
    if FLAGS.spoken:
        documents = [spoken(document, normaliser) for document in documents]
    if FLAGS.output:
        files.write_documents(FLAGS.output, documents)
    return summary.describe_documents(documents, outcome, normaliser)


def _check_output(library: "Library | None" = None) -> None:
    from jaxslu.data.overwriting import protect_inputs

    if FLAGS.output and Path(FLAGS.output).suffix.lower() != ".jsonl":
        raise UserError(f"--output={FLAGS.output}: the native format's files end in .jsonl")
    protect_inputs("--output", FLAGS.output, [FLAGS.input, FLAGS.asr, FLAGS.recordings], library)


if __name__ == "__main__":
    command.run(main)
