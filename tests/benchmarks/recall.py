"""How much of the exact ranking the fast path keeps."""

from statistics import mean

from lookalike.evaluation.scratch import scratch_session


def share_kept(hits, exact):
    return len({hit.id for hit in hits} & {hit.id for hit in exact}) / len(exact)


def of_searches(workloads, name, count):
    search, queries = workloads.collection.search, [workloads.searches[name]() for _ in range(count)]
    return mean(share_kept(search(**query), search(**query, exact=True)) for query in queries)


def of_sessions(workloads, count):
    """Found@100, fast and exact; and recall@20 of the page that follows the same 100 marks.

    Where a class has thousands of images, Found@100 is near 100 either way, and the last figure says more.
    """
    figures = []
    for example in [workloads.example() for _ in range(count)]:
        fast, exact = (workloads.session(example, 4, exact=exact)[0] for exact in (False, True))
        relevant = [id for _, ticked in fast for id in ticked]
        irrelevant = [hit.id for page, ticked in fast for hit in page if hit.id not in ticked]
        marks = {"like": example, "relevant": relevant, "irrelevant": irrelevant}
        with (
            scratch_session(workloads.collection, **marks) as quick,
            scratch_session(workloads.collection, **marks, exact=True) as slow,
        ):
            found = sum(len(ticked) for _, ticked in exact)
            figures.append((len(relevant), found, share_kept(quick.hits, slow.hits)))
    return map(mean, zip(*figures, strict=True))
