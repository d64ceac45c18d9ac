"""Other ways of learning from marks. Each scores unit vectors, given the liked and the rejected ones.

The first liked vector is the query. Qdrant's strategies are their formulas, which `check_against_qdrant`
holds to qdrant-client's local mode.
"""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose
from qdrant_client import QdrantClient, models
from sklearn.svm import SVC


def no_feedback(vectors, liked, rejected):
    return vectors @ liked[0]


def rocchio(vectors, liked, rejected, query=1.0, towards=0.75, away=0.15):
    return vectors @ (query * liked[0] + towards * mean(liked[1:]) - away * mean(rejected))


def svm(vectors, liked, rejected, cost):
    if not len(rejected):
        return average_vector(vectors, liked, rejected)
    labels = np.repeat([1, 0], [len(liked), len(rejected)])
    fitted = SVC(kernel="linear", C=cost, class_weight="balanced").fit(np.vstack((liked, rejected)), labels)
    return vectors @ np.float32(fitted.coef_[0])


def average_vector(vectors, liked, rejected):
    target = 2 * mean(liked) - mean(rejected)
    return vectors @ target / np.linalg.norm(target)


def best_score(vectors, liked, rejected):
    near, far = ((vectors @ side.T).max(axis=1, initial=-2) for side in (liked, rejected))
    return np.where(near > far, squashed(near), -squashed(far))


def sum_scores(vectors, liked, rejected):
    return vectors @ (liked.sum(axis=0) - rejected.sum(axis=0))


def context(vectors, liked, rejected):
    """Everything on the right side of all pairs ties at 0. Likeness to the query breaks those ties here."""
    losses = np.minimum(margins(vectors, liked, rejected), 0)
    return (losses / (1 - losses)).sum(axis=1) + 1e-6 * no_feedback(vectors, liked, rejected)


def discovery(vectors, liked, rejected):
    return np.sign(margins(vectors, liked, rejected)).sum(axis=1) + squashed(vectors @ liked[0])


def relevance_feedback(vectors, liked, rejected, pull):
    """The naive strategy with marks as scores of 1 and 0, a = b = 1, and c = pull / the number of pairs."""
    return vectors @ (liked[0] + pull * (mean(liked) - mean(rejected)) * bool(len(rejected)))


PEERS = {
    "No feedback": [no_feedback],
    "Rocchio": [rocchio, partial(rocchio, query=0.25, away=0.25), partial(rocchio, query=0.1, away=0.5)],
    "Linear SVM": [partial(svm, cost=cost) for cost in (0.3, 1, 10)],
    "Qdrant average_vector": [average_vector],
    "Qdrant best_score": [best_score],
    "Qdrant sum_scores": [sum_scores],
    "Qdrant context": [context],
    "Qdrant discovery": [discovery],
    "Qdrant relevance feedback": [partial(relevance_feedback, pull=pull) for pull in (1, 3, 10)],
}
"""The settings of each peer. A benchmark credits it with the best of them."""


def mean(vectors):
    return vectors.sum(axis=0) / max(len(vectors), 1)


def squashed(values):
    return (1 + values / (1 + np.abs(values))) / 2


def pairs(liked, rejected):
    """Positions that put every mark in a pair, with as few pairs as that takes."""
    turns = np.arange(max(len(liked), len(rejected)) if len(rejected) else 0)
    return turns % len(liked), turns % max(len(rejected), 1)


def margins(vectors, liked, rejected):
    good, bad = pairs(liked, rejected)
    return vectors @ (liked[good] - rejected[bad]).T


def check_against_qdrant(vectors):
    """Fails unless every formula gives the scores that Qdrant gives to these unit vectors."""
    liked, rejected, stored = vectors[:4], vectors[4:11], vectors[11:]
    good, bad = liked.tolist(), rejected.tolist()
    paired = [
        models.ContextPair(positive=good[first], negative=bad[second])
        for first, second in zip(*pairs(liked, rejected), strict=True)
    ]
    feedback = models.RelevanceFeedbackInput(
        target=good[0],
        feedback=[models.FeedbackItem(example=mark, score=float(mark in good)) for mark in good + bad],
        strategy=models.NaiveFeedbackStrategy(
            naive=models.NaiveFeedbackStrategyParams(a=1, b=1, c=3 / (len(good) * len(bad)))
        ),
    )
    queries = {
        formula: models.RecommendQuery(
            recommend=models.RecommendInput(positive=good, negative=bad, strategy=formula.__name__)
        )
        for formula in (average_vector, best_score, sum_scores)
    } | {
        context: models.ContextQuery(context=paired),
        discovery: models.DiscoverQuery(discover=models.DiscoverInput(target=good[0], context=paired)),
        partial(relevance_feedback, pull=3): models.RelevanceFeedbackQuery(relevance_feedback=feedback),
    }
    client = QdrantClient(":memory:")
    client.create_collection("check", models.VectorParams(size=stored.shape[1], distance="Cosine"))
    client.upload_collection("check", stored, ids=range(len(stored)))
    for formula, query in queries.items():
        points = client.query_points("check", query, limit=len(stored)).points
        theirs = [point.score for point in sorted(points, key=lambda point: point.id)]
        assert_allclose(formula(stored, liked, rejected), theirs, atol=1e-4, err_msg=str(formula))
