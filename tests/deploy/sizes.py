"""Each service's memory, idle and at its peak, for the manifests' resources: python -m tests.deploy.sizes"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import lookalike
from tests import pictures
from tests.servers import Deployment

FITTING_SAMPLE = 8192  # a larger collection needs no more memory to fit


def show(moment, deployment, field):
    for name, server in deployment.servers.items():
        kibibytes = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
        print(f"{moment:<24}{name:<12}{int(kibibytes) // 1024:>6} MiB", flush=True)


def main(folder):
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "numba")  # a new pod compiles its loops
    with Deployment(folder, apart=True) as deployment, lookalike.connect(deployment.address) as client:
        show("idle", deployment, "VmRSS")
        collection = client.create_collection("sample", model="none")
        collection.add_many(lookalike.NewImage(pictures.picture(n), str(n)) for n in range(FITTING_SAMPLE))
        for number in range(100):
            collection.start_session(like=str(number)).feedback(reject_unmarked=True)
        show("peak without a model", deployment, "VmHWM")
        client.create_collection("words").add(pictures.picture(0), id="0")
        client.collection("words").search("a red bus")
        load = [Path(sys.executable).with_name("lookalike-load"), "--server", deployment.address]
        subprocess.run(
            [*load, "--images", "40", "--rate", "5", "--seconds", "10"], capture_output=True
        ).check_returncode()
        show("peak with siglip2", deployment, "VmHWM")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
