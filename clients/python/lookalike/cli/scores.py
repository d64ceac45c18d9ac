"""An evaluation's results, as tables or JSON."""

from dataclasses import asdict

from lookalike.cli.terminal import print_json, print_table, remark, say
from lookalike.evaluation.classes import ClassReport
from lookalike.evaluation.protocols import PAGE, PAGES
from lookalike.evaluation.ratings import FEATURES
from lookalike.evaluation.textures import TABLE_III_DEPTHS, TextureReport


def print_classes(report: ClassReport, as_json: bool) -> None:
    classified = sum(report.sizes.values())
    if classified < report.images:
        remark(f"Distractors, in no class folder or alone in one: {report.images - classified:,}.")
    if small := sum(size <= PAGE for size in report.sizes.values()):
        remark(f"Precision is always out of {PAGE}. Classes too small to reach 1: {small:,}.")
    if as_json:
        print_json(asdict(report))
        return
    lines = [(name, report.sizes[name], scores) for name, scores in report.classes.items()]
    lines.append(("(all)", classified, report.overall))

    say("Method adaptive", bold=True)
    print_table(
        ("class", "images", "queries", "P@20", "Found@100", "noisy"),
        [
            (
                name,
                size,
                scores.queries,
                f"{scores.precision_at_20:.3f}",
                f"{scores.found_at_100:.1f}",
                f"{scores.found_at_100_noisy:.1f}",
            )
            for name, size, scores in lines
        ],
        "<>>>>>",
    )
    for method, title in (("paper_dr", "database revision alone"), ("paper", "with query description")):
        say()
        say(f"Method {method}, {title}: precision of each page", bold=True)
        print_table(
            ("class", *(f"page {page + 1}" for page in range(PAGES))),
            [(name, *(f"{value:.3f}" for value in getattr(scores, method))) for name, _, scores in lines],
            "<" + ">" * PAGES,
        )


def print_textures(report: TextureReport, as_json: bool) -> None:
    if report.rated < report.images:
        remark(f"Left out of the rankings, for want of a rating: {report.images - report.rated:,}.")
    if as_json:
        print_json(asdict(report))
        return
    say(f"Agreement with the ratings of {report.rated:,} images (Spearman)", bold=True)
    print_table(
        ("method", *FEATURES),
        [
            (method, *("-" if value is None else f"{value:.2f}" for value in values.values()))
            for method, values in report.agreement.items()
        ],
        "<" + ">" * len(FEATURES),
    )
    for method, table in report.table_iii.items():
        rows = [(query, *counts.values(), report.satisfying[query]) for query, counts in table.items()]
        totals = [sum(counts[depth] for counts in table.values()) for depth in TABLE_III_DEPTHS]
        say()
        say(f"Table III, method {method}: right results among the first N", bold=True)
        print_table(
            ("query", *map(str, TABLE_III_DEPTHS), "exist"),
            [*rows, ("(all)", *totals, sum(report.satisfying.values()))],
            "<>" + ">" * len(TABLE_III_DEPTHS),
        )
