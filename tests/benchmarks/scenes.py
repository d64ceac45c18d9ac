"""Words on everyday scenes, through the SDK and beside a plain search by the same model's embedding.

Run it with `python -m tests.benchmarks.scenes [--model NAME]`. docs/evaluation.md defines each figure.
"""

import argparse
import csv
import json
import re
from functools import cache
from itertools import combinations, permutations
from pathlib import PurePath
from statistics import fmean

import numpy as np
from sklearn.metrics import average_precision_score, f1_score

import lookalike
from lookalike_services.core.models import DEFAULT_MODEL
from tests.benchmarks.indexed import IMAGE_SETS, indexed, indexed_server, subset
from tests.benchmarks.logic import matches, scores_of
from tests.benchmarks.markdown import print_table
from tests.benchmarks.plain import Plain

SMALL = 0.05
AS_TEXT = ", through `text=`"

TRANSLATIONS = {
    "German": """Flugzeug, Fahrrad, Vogel, Boot, Flasche, Bus, Auto, Katze, Stuhl, Sofa, Kuh, Esstisch, Hund,
        Pferd, Motorrad, Mensch, Topfpflanze, Schaf, Zug, Fernseher""",
    "Spanish": """avión, bicicleta, pájaro, barco, botella, autobús, coche, gato, silla, sofá, vaca,
        mesa de comedor, perro, caballo, motocicleta, persona, planta en maceta, oveja, tren, televisor""",
    "French": """avion, vélo, oiseau, bateau, bouteille, autobus, voiture, chat, chaise, canapé, vache,
        table à manger, chien, cheval, moto, personne, plante en pot, mouton, train, télévision""",
    "Russian": """самолёт, велосипед, птица, лодка, бутылка, автобус, машина, кошка, стул, диван, корова,
        обеденный стол, собака, лошадь, мотоцикл, человек, комнатное растение, овца, поезд, телевизор""",
    "Chinese": """飞机, 自行车, 鸟, 船, 瓶子, 公交车, 汽车, 猫, 椅子, 沙发, 牛, 餐桌, 狗,
        马, 摩托车, 人, 盆栽, 羊, 火车, 电视""",
    "Japanese": """飛行機, 自転車, 鳥, 船, 瓶, バス, 車, 猫, 椅子, ソファ, 牛, 食卓, 犬,
        馬, バイク, 人, 鉢植え, 羊, 電車, テレビ""",
}
"""Of the 20 classes, in their alphabetical order. They are model-translated."""

BUSES = {
    "red": "0 2 6 10 13 16 17 20 27 30 31 32 34 44 46 52 54 61 64 68 74 76 77 82 85 92 96 99",
    "blue": "5 9 12 14 23 33 58 73 84",
    "green": "19 37 53 63 79 83 87",
    "yellow": "24 26 29 43 49 50 59 93 94",
    "orange": "11 48 66 98",
}
"""Wang's buses that have one main colour, by their place in the order of ids. They are model-labelled."""


class Objects:
    def __init__(self, client, model=DEFAULT_MODEL):
        self.client, self.collection = client, indexed(client, "objects", model)
        self.plain = Plain(client, self.collection)
        self.ids = np.array(self.plain.ids)
        lines = (IMAGE_SETS / "objects" / "labels.jsonl").read_text().splitlines()
        by_name = {label["id"]: label for label in map(json.loads, lines)}
        self.labels = [by_name[PurePath(id).name] for id in self.ids]
        self.is_coco = np.array([label["source"] == "coco" for label in self.labels])
        names = {box[0] for label in self.labels for box in label["boxes"]}
        self.areas = {name: np.array([self.largest(label, name) for label in self.labels]) for name in names}
        self.has = {name: areas >= 0 for name, areas in self.areas.items()}
        self.classes = sorted(name for name in names if self.has[name][~self.is_coco].any())
        self.unseen = sorted(name for name in names.difference(self.classes) if self.has[name].sum() >= 10)
        self.scores = cache(lambda words: scores_of(self.collection, words, self.ids))

    @staticmethod
    def largest(label, name):
        areas = (
            (right - left) * (bottom - top)
            for kind, left, top, right, bottom in label["boxes"]
            if kind == name
        )
        return max(areas, default=-1)

    def rankings(self):
        """For each figure, its queries: the words, which pictures are right, and which are ranked."""
        has, everything = self.has, np.ones(len(self.ids), bool)
        small = {name: self.areas[name] < SMALL for name in self.classes}
        return {
            "mAP": [(name, has[name], everything) for name in self.classes],
            "Small objects": [
                (name, has[name], rows) for name, rows in small.items() if has[name][rows].sum() >= 5
            ],
            "Unseen objects": [(name, has[name], self.is_coco) for name in self.unseen],
            "a AND b": [
                (f"{a} and {b}", both, everything)
                for a, b in combinations(self.classes, 2)
                if (both := has[a] & has[b]).sum() >= 15
            ],
            "a AND NOT b": [
                (f"{a} and not {b}", rest, everything)
                for a, b in permutations(self.classes, 2)
                if 15 <= (rest := has[a] & ~has[b]).sum() <= 0.75 * has[a].sum()
            ],
        }

    def figures(self):
        found = {
            name: (mean_precision(self.scores, queries), self.plain.best(mean_precision, queries))
            for name, queries in self.rankings().items()
        }
        for name, sign in (
            ("a AND b", 1),
            ("a AND NOT b", -1),
        ):  # the peer may also add or subtract two vectors
            ours, embedded = found[name]
            found[name] = ours, max(embedded, self.plain.best(by_arithmetic, self.rankings()[name], sign))
        found["F1"] = fmean(f1_score(self.has[name], self.scores(name) >= 0.5) for name in self.classes), None
        people = self.has["person"]
        crowd = np.r_[
            np.flatnonzero(people),
            np.random.default_rng(0).permutation(np.flatnonzero(~people))[: people.sum() // 3],
        ]
        crowded = subset(self.client, "objects", self.ids[crowd].tolist(), self.collection.model)
        for word in ("person", "people"):
            found[f"F1 of `{word}`"] = f1_score(people, self.scores(word) >= 0.5), None
            hits = np.isin(self.ids[crowd], list(matches(crowded, word)))
            found[f"F1 of `{word}`, in three pictures of four"] = f1_score(people[crowd], hits), None
        found["Pointing"] = self.pointing(lambda region: region), self.pointing(lambda _: (0, 0, 1, 1))
        return found

    def pointing(self, place):
        right = []
        for name in self.classes:
            regions = {hit.id: hit.regions[name] for hit in self.collection.search(name, limit=len(self.ids))}
            for row in np.flatnonzero(self.has[name]):
                x, y = np.reshape(place(regions[self.ids[row]]), (2, 2)).mean(axis=0)
                boxes = (box[1:] for box in self.labels[row]["boxes"] if box[0] == name)
                right.append(
                    any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in boxes)
                )
        return fmean(right)

    def languages(self):
        for language, text in TRANSLATIONS.items():
            pairs = zip(text.split(","), self.classes, strict=True)
            queries = [(word.strip(), self.has[name], slice(None)) for word, name in pairs]
            yield (
                f"mAP in {language}",
                (mean_precision(self.scores, queries), self.plain.best(mean_precision, queries)),
            )

    def crops(self, count=200):
        """Objects cut out: how often their own picture is on the page, and how many others show the class."""
        boxes = [
            (row, name, box)
            for row, label in enumerate(self.labels)
            for name, *box in label["boxes"]
            if name != "person"
            and self.has[name].sum() > 20
            and 0.02 < (box[2] - box[0]) * (box[3] - box[1]) < 0.25
        ]
        outcomes = []
        for at in np.random.default_rng(0).choice(len(boxes), count, replace=False):
            row, name, box = boxes[at]
            file, box = IMAGE_SETS / "objects" / self.ids[row], np.clip(box, 0, 1).tolist()
            ours = np.searchsorted(
                self.ids, [hit.id for hit in self.collection.search(image=file, region=box, limit=21)]
            )
            theirs = np.argsort(-self.plain.vectors @ self.plain.embed_picture(file, box))[:21]
            outcomes.append(
                [(row in rows[:20], self.has[name][rows[rows != row][:20]].mean()) for rows in (ours, theirs)]
            )
        source, precision = np.mean(outcomes, axis=0).T
        return {"A crop finds its picture": tuple(source), "P@20 of a crop's class": tuple(precision)}


def mean_precision(scores, queries):
    return fmean(average_precision_score(right[rows], scores(words)[rows]) for words, right, rows in queries)


def by_arithmetic(scores, queries, sign):
    def combined(words):
        a, b = re.split(" and (?:not )?", words)
        return scores(a) + sign * scores(b)

    return mean_precision(combined, queries)


def sentences(client, model=DEFAULT_MODEL):
    collection = indexed(client, "captions", model)
    plain = Plain(client, collection)
    with (IMAGE_SETS / "captions" / "captions.csv").open() as file:
        owners, texts = zip(*((row["id"], row["caption"]) for row in csv.DictReader(file)), strict=True)

    def firsts(ids):
        return np.array([PurePath(id).name == owner for id, owner in zip(ids, owners, strict=True)])

    # Each text directly after its words, while the server still remembers the phrase.
    queries = (
        query
        for text in texts
        for query in (lookalike.Query(text, limit=1), lookalike.Query(text=text, limit=1))
    )
    best = [hits[0].id for hits in collection.search_many(queries)]
    as_words, as_text = firsts(best[::2]), firsts(best[1::2])
    embedded = firsts(plain.ids[(plain.vectors @ plain.embed(text)).argmax()] for text in texts)
    is_joined = np.array(["," in text or "and" in text.lower().split() for text in texts])
    return {
        f"{name}{how}": (right[rows].mean(), embedded[rows].mean())
        for name, rows in {"Sentences": slice(None), 'Sentences with "and" or a comma': is_joined}.items()
        for how, right in {"": as_words, AS_TEXT: as_text}.items()
    }


def colours(client, model=DEFAULT_MODEL):
    wang = indexed(client, "wang", model)
    buses = [id for id in wang.ids() if id.startswith("buses/")]
    known = {buses[int(at)]: colour for colour, places in BUSES.items() for at in places.split()}
    scores = []
    for colour in BUSES:
        found = matches(wang, f"{colour} bus")
        scores.append(f1_score([each == colour for each in known.values()], [id in found for id in known]))
    return {"F1 of a colour with `bus`": (fmean(scores), None)}


def figures(client, model=DEFAULT_MODEL):
    """Each as ours and the peer's, or None where the peer has no cut to measure."""
    objects = Objects(client, model)
    found = objects.figures() | colours(client, model) | objects.crops()
    return found | sentences(client, model) | dict(objects.languages())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    model = parser.parse_args().model
    with indexed_server() as client:
        rows = (
            (name, *("" if value is None else f"{value:.3f}" for value in values))
            for name, values in figures(client, model).items()
        )
        print_table(f"Everyday scenes, with {model}", ("Figure", "lookalike", "Plain embedding"), rows)


if __name__ == "__main__":
    main()
