import pytest

import lookalike
from lookalike_services.retrieval.index.replication.storage import stem_of
from tests import pictures
from tests.benchmarks import faults
from tests.cluster.replicated import Replicated
from tests.opensearch import ask


def test_no_kill_of_a_replica_a_node_or_the_primary_loses_or_doubles_anything(tmp_path):
    with Replicated(tmp_path / "data") as cluster:
        ledger = faults.run(
            cluster, tmp_path / "pictures", faults.in_turn(cluster.servers, len(cluster.servers))
        )
        with cluster.connect() as client:
            assert ledger.audit(client) == []
        assert {ledger.counts[f"kills of {name}"] for name in cluster.servers} == {1}
        check_that_a_missing_shard_is_an_error(cluster)


def check_that_a_missing_shard_is_an_error(cluster):
    """It shares the cluster above, which takes a minute to start."""
    url = cluster.opensearch.url
    with cluster.connect(retry_for=3) as client:
        still = client.collection("still")
        # A shard that moved off the victim would rightly go on answering.
        ask(url, "_cluster/settings", "PUT", {"persistent": {"cluster.routing.rebalance.enable": "none"}})
        ask(url, "_all/_settings", "PUT", {"auto_expand_replicas": False, "number_of_replicas": 0})
        ask(url, "_cluster/health?wait_for_no_relocating_shards=true&timeout=100s")
        ask(url, "_search/point_in_time/_all", "DELETE")  # an open one can still read the dropped copies
        for _ in range(2):
            assert len(still.search("fine", limit=99)) == len(pictures.families())
        shards = ask(url, f"_cat/shards/*-{stem_of('still')}?format=json&h=node")
        assert len(shards) == 3
        holders = {row["node"] for row in shards}
        victim = next(node for node in cluster.opensearch.nodes if node.transport in holders)
        victim.kill()
        for _ in range(4):  # by each replica, in the state that it has and in a new one
            with pytest.raises(lookalike.UnavailableError, match="OpenSearch"):
                pytest.fail(f"It found {len(still.search('fine', limit=99))} images.")
        victim.launch()
        victim.wait()
    with cluster.connect() as client:
        assert len(client.collection("still").search("fine", limit=99)) == len(pictures.families())
