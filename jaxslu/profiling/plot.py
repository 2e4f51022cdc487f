"""Draws a CRF profile. It needs matplotlib, from the extra `plot`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from jaxslu.profiling.crf import OPERATIONS, Report


def plot_profile(report: Report, path: Path) -> None:
    """One group of bars a shape: speed on the left, share of the matmul rate on the right."""
    count = len(OPERATIONS)
    shapes = [result.shape for result in report.results[::count]]
    figure = Figure(figsize=(10, 1.6 + 0.6 * len(shapes)), layout="constrained")
    speed, share = figure.subplots(1, 2, sharey=True)
    for number, name in enumerate(OPERATIONS):
        results = report.results[number::count]
        places = np.arange(len(shapes)) + (number - (count - 1) / 2) * 0.8 / count
        speed.barh(places, [r.tokens_per_second for r in results], 0.8 / count, label=name)
        share.barh(places, [100 * r.matmul_share for r in results], 0.8 / count)
    speed.set(xscale="log", xlabel="tokens a second", ylabel="batch x time x tags")
    speed.set_xlim(left=min(result.tokens_per_second for result in report.results) / 10)
    speed.set_yticks(range(len(shapes)), shapes)
    speed.invert_yaxis()
    share.set(xlabel="% of the device's matmul rate")
    figure.suptitle(f"CRF on {report.device}")
    figure.legend(loc="outside lower center", ncols=count, frameon=False)
    figure.savefig(path)
