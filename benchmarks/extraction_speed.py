"""Time and memory of extraction as a document grows.

python benchmarks/extraction_speed.py --model=runs/redocred/model --data=test_revised.json

A long document is several of the data's, joined. Each length runs in a process of its own, twice:
the first pass compiles, and the second is timed.
"""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

from absl import flags

import jaxslu
from jaxslu import cli
from jaxslu.data.documents import read_documents
from jaxslu.report import Table, render_table
from jaxslu.runtime.compiling import keep_compiled_programs

command = cli.Command(__doc__)
MODEL = flags.DEFINE_string("model", None, "An extraction model.", flag_values=command.flags)
DATA = flags.DEFINE_string("data", None, "Documents.", flag_values=command.flags)
JOINED = flags.DEFINE_list(
    "joined", "1,10,100", "How many documents to join into one.", flag_values=command.flags
)
LEAST_DOCUMENTS = 20  # Short lengths are averaged over at least this much text.


def measure(folder, texts):
    keep_compiled_programs()
    model = jaxslu.load(folder, "extraction")
    for _ in range(2):
        start = time.perf_counter()
        documents = [model.predict([text])[0] for text in texts]
        seconds = (time.perf_counter() - start) / len(texts)
    words = sum(len(text.split()) for text in texts) / len(texts)
    mentions = sum(len(e.mentions) for d in documents for e in d.entities) / len(texts)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    rate = words / seconds
    return [f"{words:,.0f}", f"{mentions:,.0f}", f"{seconds:.2f}", f"{rate:,.0f}", f"{peak:,.0f}"]


def main(arguments):
    cli.refuse_arguments(arguments)
    texts = [document.text for document in read_documents(cli.required(DATA))]
    rows = []
    for count in map(int, JOINED.value):
        starts = range(0, max(count, LEAST_DOCUMENTS), count)
        joined = [" ".join(texts[(at + n) % len(texts)] for n in range(count)) for at in starts]
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rows.append(
                [str(count), *process.submit(measure, cli.required(MODEL), joined).result()]
            )
    header = ["documents joined", "words", "mentions", "seconds", "words/s", "peak MiB"]
    print(render_table(Table("One document", header, rows)))


if __name__ == "__main__":
    command.run(main)
