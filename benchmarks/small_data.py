"""Scores the default model on small intent sets, beside logistic regression.

  python benchmarks/small_data.py --root=FOLDER --sets=clinc10,banking10 --encoder=bilstm

FOLDER holds intents/clinc150, intents/banking77 and slu/massive. The rival reads TF-IDF of letters
and words and, beside a pretrained encoder, that encoder's frozen mean state too. Its confidence is
its top probability times its likeness to the nearest training row.
"""

import csv
import json
import random
import tempfile
import time
from pathlib import Path

import numpy as np
from absl import app, flags
from etils import epath
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from jaxslu.encoders.transformer import hub
from jaxslu.experiments.config_file import load_config
from jaxslu.experiments.experiment import Experiment, conduct
from jaxslu.runtime.compiling import keep_compiled_programs
from jaxslu.runtime.memory import reuse_freed_memory

ROOT = flags.DEFINE_string("root", None, "The folder of the sets.", required=True)
SETS = flags.DEFINE_list("sets", "clinc10,banking10,clinc,german", "Also clinc5 and banking5.")
ENCODER = flags.DEFINE_string("encoder", "bilstm", "A value of model.encoder.")
SEEDS = flags.DEFINE_list("seeds", "0,1,2", "One run each.")
DEV = flags.DEFINE_bool("dev", False, "Score on rows for choosing settings, not on the test rows.")
RIVAL = flags.DEFINE_bool("rival", True, "Also fit logistic regression.")
KEYS = flags.DEFINE_list("keys", "", "More config keys, as KEY=VALUE.")
WORKDIR = flags.DEFINE_string("workdir", None, "Keeps the runs. Unset: they are deleted.")


def rows_of(name):
    """Training rows and rows to score, each a text with its intent."""
    root, shots = Path(ROOT.value), name.lstrip("abcdefghijklmnopqrstuvwxyz")
    if name == "german":
        train, test = (
            [(row["utt"], row["intent"]) for row in map(json.loads, file.read_text().splitlines())]
            for file in (root / f"slu/massive/de-DE_{split}.jsonl" for split in ("dev", "test"))
        )
        random.Random(0).shuffle(train)
        return (train[:1400], train[1400:]) if DEV.value else (train, test)
    folder = root / "intents" / ("clinc150" if name.startswith("clinc") else "banking77")
    if name.startswith("clinc"):
        parts = json.loads((folder / "data_full.json").read_text())
        scored = ("val", "oos_val", "oos_train") if DEV.value else ("test", "oos_test")
        train, test = parts["train"], [row for split in scored for row in parts[split]]
    else:
        train, test = (
            [*csv.reader((folder / f"{split}.csv").read_text().splitlines(True))][1:]
            for split in ("train", "test")
        )
    if not shots:
        return train, test
    columns = ((folder / f"train_{shots}" / file).read_text() for file in ("seq.in", "label"))
    few = list(zip(*map(str.splitlines, columns), strict=True))
    if DEV.value and name.startswith("banking"):
        taken = {text.strip().lower() for text, _ in few}
        test = [row for row in train if row[0].strip().lower() not in taken][::4]
    return few, test


def frozen_states(texts):
    import torch
    import transformers

    folder = hub.find_files(ENCODER.value)[hub.CONFIG].parent
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model, means = transformers.AutoModel.from_pretrained(folder), np.empty(len(texts), object)
    for some in np.array_split(np.argsort([*map(len, texts)]), len(texts) // 128 + 1):
        batch = tokenizer([texts[at] for at in some], padding=True, return_tensors="pt")
        with torch.inference_mode():
            sums = (model(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(1)
        means[some] = list(torch.nn.functional.normalize(sums).numpy())
    return sparse.csr_matrix(np.stack(means))


def rival(train, test):
    texts, count = [text for text, _ in (*train, *test)], len(train)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    kinds = letters, TfidfVectorizer(ngram_range=(1, 2))
    features = sparse.hstack([own.fit(texts[:count]).transform(texts) for own in kinds]) / 2**0.5
    if ENCODER.value != "bilstm":
        features = sparse.hstack([features / 2, frozen_states(texts)])
    known, asked = features.tocsr()[:count], features.tocsr()[count:]
    model = LogisticRegression(alpha=0.05).fit(known, [intent for _, intent in train])
    wanted, chances = np.array([intent for _, intent in test]), model.predict_proba(asked)
    in_scope = wanted != "oos"
    scores = [np.mean((model.classes_[chances.argmax(1)] == wanted)[in_scope])]
    if not in_scope.all():
        parts = np.array_split(np.arange(len(test)), 20)
        nearest = np.concatenate([(asked[own] @ known.T).toarray().max(1) for own in parts])
        scores.append(roc_auc_score(in_scope, chances.max(1) * nearest))
    return " / ".join(f"{100 * score:.1f}" for score in scores)


def ours(name, train, test, folder):
    keys = [f"model.encoder={ENCODER.value}", f"data.language={'de' if name == 'german' else 'en'}"]
    for split, rows in {"train": train, "test": test}.items():
        lines = (json.dumps({"text": text, "intent": intent}) + "\n" for text, intent in rows)
        (folder / f"{split}.jsonl").write_text("".join(lines))
        keys.append(f"data.{split}={folder}/{split}.jsonl")
    runs, began = [], time.perf_counter()
    for seed in SEEDS.value:
        config = load_config(
            "default", [f"--config.{k}" for k in (*keys, *KEYS.value, f"seed={seed}")]
        )
        (result,) = conduct([Experiment.at(config, epath.Path(folder) / seed)])
        runs.append(result.scores["transcript"])
    columns = "intent_accuracy", "out_of_scope_auroc", "out_of_scope_recall", "false_rejections"
    found = ([100 * run[key] for run in runs] if key in runs[0] else None for key in columns)
    cells = [f"{np.mean(x):.2f}±{np.std(x, ddof=len(x) > 1):.2f}" if x else "" for x in found]
    seconds = (time.perf_counter() - began) / len(runs)
    return [*cells, f"{np.mean([run['intent_ece'] for run in runs]):.3f}", f"{seconds:.0f}"]


def main(_):
    reuse_freed_memory()
    keep_compiled_programs()
    print("| Set | Accuracy | AUROC | Recall | False rejections | ECE | s a run | Rival / AUROC |")
    with tempfile.TemporaryDirectory() as scratch:
        for name in SETS.value:
            train, test = rows_of(name)
            (folder := Path(WORKDIR.value or scratch, name)).mkdir(parents=True, exist_ok=True)
            cells = [*ours(name, train, test, folder), rival(train, test) if RIVAL.value else ""]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    app.run(main)
