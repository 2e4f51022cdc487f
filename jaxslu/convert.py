"""Converts annotated data of any known format to native JSONL, and says what it read.

python -m jaxslu.convert --input=data/nlu.yml --output=train.jsonl
python -m jaxslu.convert --input=train.csv --asr=whisper/ --output=train.jsonl
python -m jaxslu.convert --input=docred/dev.json --output=documents.jsonl
"""

from pathlib import Path

from jaxslu import cli
from jaxslu.data.attach import attach
from jaxslu.data.corpus import Rows, write_corpus
from jaxslu.data.documents.files import holds_documents, read_collection
from jaxslu.data.documents.spoken_form import spoken
from jaxslu.data.overwriting import protect_inputs
from jaxslu.data.public import Library
from jaxslu.data.reading import paused_gc, read_corpus
from jaxslu.data.summary import describe
from jaxslu.errors import UserError
from jaxslu.text import Normaliser

command = cli.Command(__doc__)
FLAGS = command.flags
INPUT = command.text(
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


@paused_gc()
def main(arguments: list[str]) -> None:
    cli.refuse_arguments(arguments)
    path, normaliser = cli.required(INPUT), Normaliser(FLAGS.language)
    if FLAGS.recordings and not FLAGS.asr:
        raise UserError("--recordings pairs rows with the files of --asr, which is missing")
    if FLAGS.output and Path(FLAGS.output).suffix.lower() != ".jsonl":
        raise UserError(f"--output={FLAGS.output}: the native format's files end in .jsonl")
    if not (is_documents := holds_documents(path)) and FLAGS.spoken:
        raise UserError(f"--spoken is for documents, and {path} holds none; leave it out")
    library = Library(download=FLAGS.download, language=FLAGS.language)
    protect_inputs("--output", FLAGS.output, [path, FLAGS.asr, FLAGS.recordings], library)

    corpus: Rows = read_collection(path) if is_documents else read_corpus(path, library, lossy=True)
    outcome = attach(corpus, FLAGS.asr, FLAGS.recordings, normaliser) if FLAGS.asr else None
    if FLAGS.spoken:
        corpus.examples = [spoken(document, normaliser) for document in corpus.examples]
    if FLAGS.output:
        write_corpus(FLAGS.output, corpus)
    print(describe(corpus, outcome, normaliser))


if __name__ == "__main__":
    command.run(main)
