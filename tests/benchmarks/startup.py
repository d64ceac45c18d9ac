"""Time `lookalike search` against a running server, beside a Python that only imports gRPC.

Run as `python -m tests.benchmarks.startup`.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import lookalike
from tests import pictures
from tests.benchmarks.ratios import Targets, best_seconds
from tests.servers import Deployment


def main(folder, targets):
    # Both sides run from compiled bytecode, as installed packages do.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "pyc")}
    run = partial(subprocess.run, check=True, capture_output=True, env=environment)
    with Deployment(folder / "data") as server, lookalike.connect(server.address) as client:
        collection = client.create_collection("timed", model="none")
        collection.add_many(lookalike.NewImage(content, id) for id, content in pictures.families().items())
        command = Path(sys.executable).with_name("lookalike")
        search = [command, "--server", server.address, "search", "coarse", "--collection", "timed"]
        jobs = {"import grpc": [sys.executable, "-c", "import grpc"], "lookalike search": search}
        seconds = best_seconds({name: partial(run, job) for name, job in jobs.items()}, turns=12)
    print(", ".join(f"{name} {taken * 1000:.0f} ms" for name, taken in seconds.items()))
    targets.at_most("  times as long", seconds["lookalike search"] / seconds["import grpc"], 4)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Targets() as targets:
        main(Path(folder), targets)
