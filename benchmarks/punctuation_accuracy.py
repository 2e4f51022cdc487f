"""A punctuation model on IWSLT, at the study's error rates, and on Earnings-21's recognisers.

python benchmarks/punctuation_accuracy.py runs/punctuation/model --iwslt=FOLDER --earnings=FOLDER

The first folder holds test2011 and test2011asr; the second, reference/ and output/RECOGNISER/.
"""

import argparse
from pathlib import Path
from random import Random

import jaxslu
from jaxslu.asr import utterances
from jaxslu.data.passages import read_passages
from jaxslu.punctuation.scores import PunctuationScorer
from jaxslu.runtime.compiling import keep_compiled_programs
from jaxslu.studies.recognisers import STUDY_WERS
from jaxslu.tasks.bootstrap import Estimate

COLUMNS = ("wer", "comma_f1", "period_f1", "question_f1", "f1", "boundary_error")


def show(name, tally):
    scores = tally.ratios | {"wer": tally.wer}
    _, low, high = Estimate.of(tally.samples(["f1"])["f1"])
    cells = [f"{100 * scores[key]:.1f}" for key in COLUMNS]
    print(" | ".join([name, *cells, f"{low:.1%} to {high:.1%}"]), flush=True)


def punctuated(model, rows, texts):
    scorer = PunctuationScorer(model.normaliser)
    return scorer.tally(rows, scorer.answers(model, texts, [row.source for row in rows]))


def iwslt(model, folder):
    for name in ("test2011asr", "test2011"):
        rows = read_passages(str(folder / name))
        show(name, punctuated(model, rows, [row.text for row in rows]))
    said = utterances.as_words(rows[0].text, model.normaliser)
    for wer in STUDY_WERS:
        simulator = utterances.simulator_for(rows, wer, model.normaliser)
        heard = " ".join(utterances.misheard(said, simulator, Random(0)))
        show(f"test2011, simulated {wer:.1%}", punctuated(model, rows, [heard]))


def earnings(model, folder):
    rows, scorer = read_passages(str(folder / "reference")), PunctuationScorer(model.normaliser)
    show("Earnings-21 reference", punctuated(model, rows, [row.text for row in rows]))
    for recogniser in sorted((folder / "output").iterdir()):
        heard = scorer.matched(read_passages(str(recogniser)), rows)
        show(recogniser.name, punctuated(model, rows, [row.text for row in heard]))
        own = list(scorer.given(heard))
        if any("." in output.marks for output in own):
            show(f"{recogniser.name}, its own marks", scorer.tally(rows, own))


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
