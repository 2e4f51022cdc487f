"""A punctuation model on IWSLT, at the study's error rates, and on Earnings-21's recognisers.

python benchmarks/punctuation_accuracy.py runs/punctuation/model --iwslt=FOLDER --earnings=FOLDER

The first folder holds test2011 and test2011asr; the second, reference/ and output/RECOGNISER/.
"""

import argparse
from pathlib import Path

import jaxslu
from jaxslu.data.matching import match_rows
from jaxslu.data.passages import read_passages
from jaxslu.punctuation.evaluation import PunctuationEvaluation, outputs_of
from jaxslu.punctuation.mishearing import Mishearing
from jaxslu.punctuation.scores import Output, compare
from jaxslu.runtime.compiling import keep_compiled_programs
from jaxslu.text import read_marked, rewrite

STUDY_WERS = (0.076, 0.108, 0.177, 0.241)
COLUMNS = ("wer", "comma_f1", "period_f1", "question_f1", "f1", "boundary_error")


def show(name, references, outputs):
    result = PunctuationEvaluation(name, {"asr": list(map(compare, references, outputs))})
    cells = [f"{100 * result.scores['asr'][key]:.1f}" for key in COLUMNS]
    interval = "{low:.1%} to {high:.1%}".format(**result.intervals["asr"]["f1"])
    print(" | ".join([name, *cells, interval]), flush=True)


def read(model, rows):
    return [read_marked(row.text, model.normaliser) for row in rows]


def punctuated(model, texts):
    return outputs_of(model, [rewrite(text, [""] * len(text.words)) for text in texts])


def iwslt(model, folder):
    for name in ("test2011asr", "test2011"):
        references = read(model, read_passages(str(folder / name)))
        show(name, references, punctuated(model, references))
    said = references[0].forms
    for wer in STUDY_WERS:
        spans = Mishearing([said], wer, "en").spans(said)
        heard = " ".join(word for _, words in spans for word in words)
        show(f"test2011, simulated {wer:.1%}", references, outputs_of(model, [heard]))


def earnings(model, folder):
    rows = read_passages(str(folder / "reference"))
    references = read(model, rows)
    show("Earnings-21 reference", references, punctuated(model, references))
    for recogniser in sorted((folder / "output").iterdir()):
        heard = read(model, match_rows(read_passages(str(recogniser)), rows, model.normaliser))
        show(recogniser.name, references, punctuated(model, heard))
        if any("." in text.marks for text in heard):
            own = (Output(text.forms, text.breaks, text.marks) for text in heard)
            show(f"{recogniser.name}, its own marks", references, own)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("model")
    parser.add_argument("--iwslt", type=Path)
    parser.add_argument("--earnings", type=Path)
    arguments = parser.parse_args()
    keep_compiled_programs()
    model = jaxslu.load(arguments.model, "punctuation")
    print(" | ".join(["data", *COLUMNS, "95% interval of f1"]))
    if arguments.iwslt:
        iwslt(model, arguments.iwslt)
    if arguments.earnings:
        earnings(model, arguments.earnings)
