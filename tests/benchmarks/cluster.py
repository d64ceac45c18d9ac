"""Search on PostgreSQL and three OpenSearch nodes, with two replicas of each service.

Run it with `python -m tests.benchmarks.cluster --folder DIR`. DIR/N is synthesized where it is missing, and
reaches the cluster by a backup. The embedded server gives the exact results, which are slow to get from a
large cluster. The smallest size shows that the two agree.
"""

import argparse
import os
import re
import tempfile
import time
from pathlib import Path
from statistics import mean

from lookalike.evaluation.scratch import scratch_session
from tests.benchmarks import recall, scale
from tests.benchmarks.markdown import milliseconds, print_table
from tests.benchmarks.scan import Scan
from tests.benchmarks.synthesize import NAME
from tests.benchmarks.workloads import (
    ADAPTIVE_ROUND,
    PAPER,
    STORED,
    TWO_CONCEPTS,
    UPLOADED,
    Workloads,
    seconds_of,
)
from tests.cluster import comparing
from tests.cluster.replicated import Replicated
from tests.opensearch import OpenSearch, ask

EXACT_UP_TO = 10_000
TIMED = (STORED, TWO_CONCEPTS, ADAPTIVE_ROUND)  # at most twice the scan


def cpu_seconds(processes):
    ticks = (
        Path(f"/proc/{each.pid}/stat").read_text().rpartition(")")[2].split()[11:13] for each in processes
    )
    return sum(int(count) for pair in ticks for count in pair) / os.sysconf("SC_CLK_TCK")


def held_bytes(server):
    """What it has allocated. It maps no collection."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"^RssAnon:\s+(\d+)", status, re.MULTILINE)[1]) * 1024


class Size:
    def __init__(self, cluster, ours, embedded, scratch, options):
        self.cluster, self.ours, self.embedded, self.options = cluster, ours, embedded, options
        self.workloads = Workloads(ours, range(len(ours)), scratch)
        self.nodes = [node.process for node in cluster.opensearch.nodes]

    def costs(self, name):
        """The median time, and the engine's mean CPU time. The first pass lets its compiler finish."""
        for count in (self.options.queries // 2, self.options.queries):
            if name == ADAPTIVE_ROUND:
                count, before = max(count // 5, 1), cpu_seconds(self.nodes)
                seconds, calls = self.workloads.adaptive_round(count), 6 * count
            else:
                count, before = count if name in TIMED else max(count // 4, 1), cpu_seconds(self.nodes)
                seconds, calls = self.workloads.through_sdk(name, count), count + 1
        return seconds, (cpu_seconds(self.nodes) - before) / calls

    def kept(self, name):
        count = self.options.recall_queries if name in TIMED else self.options.recall_queries // 5
        if name == ADAPTIVE_ROUND:
            return mean(self._kept_by_a_round() for _ in range(count // 5))
        queries = [self.workloads.searches[name]() for _ in range(count)]
        return mean(
            recall.share_kept(self.ours.search(**each), self.embedded.search(**each, exact=True))
            for each in queries
        )

    def _kept_by_a_round(self):
        marks = recall.marks_of(self.workloads)
        with (
            scratch_session(self.ours, **marks) as quick,
            scratch_session(self.embedded, **marks, exact=True) as slow,
        ):
            return recall.share_kept(quick.hits, slow.hits)

    def searches(self, run, is_largest):
        names = [name for name in (*self.workloads.searches, ADAPTIVE_ROUND) if name != UPLOADED]
        with Scan() as scan:
            costs = {name: scan.take_turn() or self.costs(name) for name in names}
            yardstick = scan.seconds()
        rows = [
            (
                name,
                *map(milliseconds, costs[name]),
                *run.beside(costs[name][0] / yardstick, 2, binding=is_largest and name in TIMED),
                *(run.beside(self.kept(name), None, 0.95) if is_largest else ("", "")),
            )
            for name in names
        ]
        header = "Search", "Median", "Engine's CPU", "Over the scan", "Target", "Recall@20", "Target"
        print_table(f"{len(self.ours):,} images. The scan takes {milliseconds(yardstick)}.", header, rows)
        held = [
            held_bytes(server) for name, server in self.cluster.servers.items() if name.endswith("retrieval")
        ]
        print("\nRetrieval's replicas hold", " and ".join(f"{each / 1e6:.0f} MB" for each in held))

    def browsing(self):
        taken = self.workloads.browsing(1) | self.workloads.changes(3)
        print_table(
            "Other calls.", ("Call", "Median"), [(name, milliseconds(each)) for name, each in taken.items()]
        )


def measure(size, options, opensearch, scratch, run):
    data = scale.synthetic_data(options.folder, size)
    with (
        scale.served(data, size) as (_, source, embedded),
        Replicated(scratch / "cluster", opensearch) as cluster,
        cluster.connect(timeout=scale.PATIENCE, retry_for=scale.PATIENCE) as client,
    ):
        source.backup(scratch / "backup")
        restoring = seconds_of(client.restore, scratch / "backup")
        (scratch / "backup").unlink()
        ours = client.collection(NAME)
        building = seconds_of(lambda: [ours.count(filter={"year": 2000}) for _ in range(2)])
        while ask(opensearch.url, "_stats/merge")["_all"]["total"]["merges"]["current"]:
            time.sleep(1)
        stored = ask(opensearch.url, "_stats/store")["_all"]["primaries"]["store"]["size_in_bytes"] / size
        print(f"\n{size:,} images were restored in {restoring:.0f} s and indexed in {building:.0f} s.")
        print(f"One copy of the index takes {stored / 1000:.1f} KB for each.")
        each = Size(cluster, ours, embedded, scratch, options)
        if size <= EXACT_UP_TO:
            answers = comparing.answers(ours)
            differing = comparing.differences(answers, comparing.answers(embedded))
            run.missed += len(differing)
            print(
                f"{len(differing)} of {len(answers)} answers differ from the embedded server's.",
                *differing,
                sep="\n",
            )
            print(
                *(
                    f"{name}: {milliseconds(each.workloads.through_sdk(name, 3))}"
                    for name in (STORED, TWO_CONCEPTS, PAPER)
                ),
                sep="\n",
            )
        else:
            each.searches(run, size == options.sizes[-1])
            if size == options.sizes[-1]:
                each.browsing()
        client.delete_collection(NAME)
    ask(opensearch.url, "*", "DELETE")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--folder", type=Path, required=True, metavar="DIR")
    add("--sizes", type=lambda text: sorted(map(int, text.split(","))), default="10000,30000,300000")
    add("--queries", type=int, default=40, help="timed for each search with a target; others get a quarter")
    add("--recall-queries", type=int, default=100, help="for the same; other searches and rounds get a fifth")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    run = scale.Run(options, None)
    with OpenSearch() as opensearch:
        for size in options.sizes:
            with tempfile.TemporaryDirectory() as scratch:
                measure(size, options, opensearch, Path(scratch), run)
    if run.missed:
        raise SystemExit(f"\nTargets missed: {run.missed}.")


if __name__ == "__main__":
    main()
