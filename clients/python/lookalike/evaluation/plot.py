"""Precision by page for each class, as in the DR paper's figures 3 and 4. Needs the `server` extra."""

from itertools import cycle
from pathlib import Path

from matplotlib.figure import Figure

from lookalike.evaluation.classes import ClassReport
from lookalike.evaluation.protocols import PAGES

NAMED_CLASSES = 12  # more lines than this cannot be told apart
METHODS = {"paper_dr": "Database revision alone", "paper": "With query description"}


def plot_rounds(report: ClassReport, path: Path) -> None:
    figure = Figure(figsize=(11, 4.6), dpi=130, layout="constrained")
    pages = range(1, PAGES + 1)
    named = len(report.classes) <= NAMED_CLASSES
    for axes, (method, title) in zip(figure.subplots(1, 2, sharey=True), METHODS.items(), strict=True):
        lines = []
        for scores, marker in zip(report.classes.values(), cycle("os^Dv<>")):
            colour, width = (None, 1.3) if named else ("silver", 0.8)
            curve = getattr(scores, method)
            lines += axes.plot(pages, curve, marker=marker if named else "", ms=4, color=colour, lw=width)
        [mean] = axes.plot(pages, getattr(report.overall, method), "k--", lw=2.5)
        axes.set(title=f"{title} ({method})", xlabel="Page", xticks=pages, ylim=(0, 1.03))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.axes[0].set_ylabel("Precision of 20")
    names = [name[:30] for name in report.classes] if named else ["each class"]
    legend = figure.legend(
        [*lines[: len(names)], mean], [*names, "all queries"], loc="outside right center", frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # a folder's name may hold dollar signs
    figure.savefig(path)
