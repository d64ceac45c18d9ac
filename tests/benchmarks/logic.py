"""Keyword logic against two ways of searching the same vectors, and what `min_score=0.5` returns.

Run it with `python -m tests.benchmarks.logic [--model NAME]`.
 Average precision is not interpolated, and ranks every image.
"""

import argparse
from itertools import combinations, permutations
from pathlib import PurePath

import numpy as np
from sklearn.metrics import average_precision_score, f1_score

from lookalike_services.core.models import DEFAULT_MODEL
from lookalike_services.retrieval.language.logic import PRODUCT
from tests.benchmarks.indexed import IMAGE_SETS, indexed, indexed_server, subset
from tests.benchmarks.markdown import print_table
from tests.benchmarks.plain import LEADS, Plain

ABSENT = """
    accordion, ambulance, aquarium tunnel, barcode, billiards, blender, calculator, candle, cash register,
    circuit board, croissant, dartboard, drone, dumbbell, escalator, fire extinguisher, headphones,
    ice hockey, jigsaw puzzle, lego bricks, lipstick, microscope, padlock, pancakes, printer, refrigerator,
    rubber duck, saxophone, sewing machine, shopping cart, solar panels, spaghetti, stethoscope, suitcase,
    table tennis, toaster, toilet, typewriter, wind turbine, wristwatch
"""
"""None is among Corel-5k's keywords, and none had a part in choosing the calibration."""

CONNECTIVES = {"AND": ("and", 1), "AND NOT": ("and not", -1), "OR": ("or", 1)}
"""How each is typed, and the sign that vector arithmetic gives to its second phrase."""


def keyword_masks(ids):
    """For each keyword of 60 images or more, which of the images have it."""
    folder = IMAGE_SETS / "corel5k-keywords"
    words = (folder / "words").read_text().split()
    lines = [line for part in folder.glob("*_label") for line in part.read_text().splitlines()]
    labels = {name: {words[int(n) - 1] for n in numbers} for name, *numbers in map(str.split, lines)}
    of_images = [labels.get(PurePath(id).stem, ()) for id in ids]
    masks = {word: np.array([word in each for each in of_images]) for word in sorted(words)}
    return {word: mask for word, mask in masks.items() if mask.sum() >= 60}


def tasks(masks):
    """For each connective, its pairs of keywords and the images that are right for each."""
    pairs = list(combinations(masks, 2))
    drawn = [pairs[at] for at in np.random.default_rng(0).choice(len(pairs), 100, replace=False)]
    return {
        "AND": {(a, b): both for a, b in pairs if (both := masks[a] & masks[b]).sum() >= 20},
        "AND NOT": {
            (a, b): rest
            for a, b in permutations(masks, 2)
            if 30 <= (rest := masks[a] & ~masks[b]).sum() <= 0.75 * masks[a].sum()
        },
        "OR": {(a, b): masks[a] | masks[b] for a, b in drawn},
    }


def keyword_logic(collection, plain, masks):
    """For each connective: ours, the sentence embedded, and vector arithmetic, each with its better lead."""
    figures = {}
    for name, rights in tasks(masks).items():
        typed, sign = CONNECTIVES[name]
        precisions = []
        for (a, b), right in rights.items():
            peers = [plain.embed(f"{lead}{a} {typed} {b}") for lead in LEADS]
            peers += [plain.embed(lead + a) + sign * plain.embed(lead + b) for lead in LEADS]
            rankings = [
                scores_of(collection, f"{a} {typed} {b}", plain.ids),
                *(plain.vectors @ peer for peer in peers),
            ]
            precisions.append([average_precision_score(right, ranking) for ranking in rankings])
        ours, *theirs = np.mean(precisions, axis=0)
        figures[name] = ours, max(theirs[:2]), max(theirs[2:])
    return figures


def every_disjunction(collection, ids, masks):
    """The mean of 100 drawn pairs is only good to about 0.02. This joins each two keywords' scores here."""
    scores = {word: scores_of(collection, word, ids) for word in masks}
    precisions = [
        average_precision_score(masks[a] | masks[b], PRODUCT.any_of((scores[a], scores[b])))
        for a, b in combinations(masks, 2)
    ]
    return np.mean(precisions)


def scores_of(collection, words, ids):
    scores = {hit.id: hit.score for hit in collection.search(words, limit=len(ids))}
    return np.array([scores[id] for id in ids], np.float32)


def matches(collection, words):
    return {hit.id for hit in collection.search(words, min_score=0.5, limit=len(collection))}


def present(collection, ids, masks):
    """How many keywords have hits, and the mean precision, recall and F1 of the hits against them."""
    found = {word: np.isin(ids, list(matches(collection, word))) for word in masks}
    precision = np.mean([masks[word][hits].mean() for word, hits in found.items() if hits.any()])
    recall = np.mean([hits[masks[word]].mean() for word, hits in found.items()])
    f1 = np.mean([f1_score(masks[word], hits) for word, hits in found.items()])
    return sum(hits.any() for hits in found.values()), precision, recall, f1


def absent(collection):
    """The number of hits for each absent concept."""
    return {phrase.strip(): len(matches(collection, phrase)) for phrase in ABSENT.split(",")}


def themed_collections(client, model=DEFAULT_MODEL):
    """The right and the wrong hits for a class's 100 pictures among 900, 100 and none of the others."""
    wang, outcomes = indexed(client, "wang", model), {}
    ids = sorted(wang.ids())
    for subject in ("buses", "horses", "elephants"):
        own = {id for id in ids if id.startswith(f"{subject}/")}
        others = np.random.default_rng(0).permutation([id for id in ids if id not in own]).tolist()
        parts = {
            "50%": subset(client, "wang", [*own, *others[:100]], model),
            "100%": subset(client, "wang", own, model),
        }
        for share, collection in ({"10%": wang} | parts).items():
            hits = matches(collection, subject)
            outcomes[subject, share] = len(hits & own), len(hits - own)
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    model = parser.parse_args().model
    with indexed_server() as client:
        corel = indexed(client, "corel5k", model)
        plain = Plain(client, corel)
        masks = keyword_masks(plain.ids)
        rows = [
            (name, *(f"{value:.3f}" for value in row))
            for name, row in keyword_logic(corel, plain, masks).items()
        ]
        rows.append(("OR, all pairs", f"{every_disjunction(corel, plain.ids, masks):.3f}", "", ""))
        print_table(
            f"Corel-5k's keywords, with {model}", ("mAP", "lookalike", "Sentence", "Arithmetic"), rows
        )
        count, precision, recall, f1 = present(corel, plain.ids, masks)
        print(f"\nKeywords with hits: {count} of {len(masks)}")
        print(f"  against the keywords: precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}")
        counts = absent(corel)
        wrong = {phrase: count for phrase, count in counts.items() if count}
        print(
            f"Absent concepts with no hit: {len(counts) - len(wrong)} of {len(counts)}; the others: {wrong}"
        )
        for (subject, share), (right, wrong) in themed_collections(client, model).items():
            print(f"Of 100 {subject} as {share} of a collection: {right} returned, and {wrong} wrong")


if __name__ == "__main__":
    main()
