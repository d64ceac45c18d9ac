"""Keyword logic against two ways of searching the same vectors, and what `min_score=0.5` returns.

Run it with `python -m tests.benchmarks.logic`. Average precision is not interpolated, and ranks every image.
"""

from functools import cache
from itertools import combinations, permutations
from pathlib import PurePath

import numpy as np
from sklearn.metrics import average_precision_score

from lookalike.v1 import extractor_pb2, indexer_pb2
from lookalike_services.retrieval.language.logic import PRODUCT
from tests.benchmarks.indexed import IMAGE_SETS, indexed, indexed_server, stored_embeddings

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


def embedder(client, collection):
    """Phrases as the collection's own variant embeds them."""
    call = client._transport.call
    model = call(indexer_pb2.ReadFeedRequest(collection=collection.name), indexer_pb2.ReadFeedResponse).model

    @cache
    def embed(phrase):
        request = extractor_pb2.EmbedPhrasesRequest(model=model, phrases=[phrase])
        return np.frombuffer(call(request, extractor_pb2.EmbedPhrasesResponse).vectors, "<f4")

    return embed


def keyword_logic(collection, ids, vectors, masks, embed):
    """Each peer is credited with the better of the bare phrase and "a photo of" it."""
    print(f"{'mAP':8} {'queries':>8} {'lookalike':>10} {'sentence':>9} {'arithmetic':>11}")
    for name, rights in tasks(masks).items():
        typed, sign = CONNECTIVES[name]
        precisions = []
        for (a, b), right in rights.items():
            peers = [embed(f"{lead}{a} {typed} {b}") for lead in ("", "a photo of ")]
            peers += [embed(lead + a) + sign * embed(lead + b) for lead in ("", "a photo of ")]
            rankings = [scores_of(collection, f"{a} {typed} {b}", ids), *(vectors @ peer for peer in peers)]
            precisions.append([average_precision_score(right, ranking) for ranking in rankings])
        ours, *theirs = np.mean(precisions, axis=0)
        print(f"{name:8} {len(rights):8} {ours:10.3f} {max(theirs[:2]):9.3f} {max(theirs[2:]):11.3f}")


def every_disjunction(collection, ids, masks):
    """The mean of 100 drawn pairs is only good to about 0.02. This joins each two keywords' scores here."""
    scores = {word: scores_of(collection, word, ids) for word in masks}
    precisions = [
        average_precision_score(masks[a] | masks[b], PRODUCT.any_of((scores[a], scores[b])))
        for a, b in combinations(masks, 2)
    ]
    print(f"{'OR, all':8} {len(precisions):8} {np.mean(precisions):10.3f}")


def scores_of(collection, words, ids):
    scores = {hit.id: hit.score for hit in collection.search(words, limit=len(ids))}
    return np.array([scores[id] for id in ids], np.float32)


def matches(collection, words):
    return {hit.id for hit in collection.search(words, min_score=0.5, limit=len(collection))}


def present_and_absent(collection, ids, masks):
    found = {word: np.isin(ids, list(matches(collection, word))) for word in masks}
    print(f"Keywords with hits: {sum(hits.any() for hits in found.values())} of {len(masks)}")
    precision = np.mean([masks[word][hits].mean() for word, hits in found.items() if hits.any()])
    recall = np.mean([hits[masks[word]].mean() for word, hits in found.items()])
    print(f"  against the keywords: mean precision {precision:.2f}, mean recall {recall:.2f}")
    counts = {phrase.strip(): len(matches(collection, phrase)) for phrase in ABSENT.split(",")}
    wrong = {phrase: count for phrase, count in counts.items() if count}
    print(f"Absent concepts with no hit: {len(counts) - len(wrong)} of {len(counts)}; the others: {wrong}")


def themed_collections(client):
    """A class's 100 pictures among 900, 100 and none of the others."""
    wang = indexed(client, "wang")
    ids = sorted(wang.ids())
    for subject in ("buses", "horses", "elephants"):
        own = {id for id in ids if id.startswith(f"{subject}/")}
        others = np.random.default_rng(0).permutation([id for id in ids if id not in own]).tolist()
        report = {"10%": matches(wang, subject)}
        for share, members in {"50%": [*own, *others[:100]], "100%": own}.items():
            subset = client.create_collection(f"wang-{subject}-{len(members)}", exist_ok=True)
            for id in sorted(set(members) - set(subset.ids())):
                subset.add(IMAGE_SETS / "wang" / id, id=id)
            report[share] = matches(subset, subject)
        parts = (
            f"at {share}: {len(hits & own)} (+{len(hits - own)} wrong)" for share, hits in report.items()
        )
        print(f"Of {len(own)} {subject}, returned", ", ".join(parts))


def main():
    with indexed_server() as client:
        corel = indexed(client, "corel5k")
        ids, vectors = stored_embeddings(client, corel)
        masks = keyword_masks(ids)
        keyword_logic(corel, ids, vectors, masks, embedder(client, corel))
        every_disjunction(corel, ids, masks)
        present_and_absent(corel, ids, masks)
        themed_collections(client)


if __name__ == "__main__":
    main()
