"""The yardstick for search: NumPy's float32 product of 1,000,000 x 768 with one vector, plus its top 20.

It times itself in a process of its own, which starts free of any setting that holds NumPy back.
"""

import os
import subprocess
import sys
import time

import numpy as np

ROWS, DIMENSIONS = 1_000_000, 768
TURNS = 3


def unrestricted():
    """The environment without its limits on threads and on the kernels that BLAS may choose."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("OPENBLAS_", "OMP_"))}


class Scan:
    def __init__(self, rows=ROWS):
        self.rows, self._taken = rows, []

    def __enter__(self):
        command, pipe = [sys.executable, __file__, str(self.rows)], subprocess.PIPE
        self._worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=unrestricted())
        self._worker.stdout.readline()
        return self

    def __exit__(self, *exception):
        self._worker.communicate()

    def take_turn(self):
        print(file=self._worker.stdin, flush=True)
        self._taken += [float(self._worker.stdout.readline()) for _ in range(TURNS)]
        time.sleep(0.1)  # its threads spin for a while before they give up their cores

    def seconds(self):
        """The median of the turns since the last call."""
        taken, self._taken = self._taken, []
        return float(np.median(taken))


def serve(rows):
    random = np.random.default_rng(0)
    matrix = random.random((rows, DIMENSIONS), np.float32)
    print(flush=True)
    for _ in sys.stdin:
        for vector in random.standard_normal((TURNS, DIMENSIONS), np.float32):
            start = time.perf_counter()
            scores = matrix @ vector
            best = np.argpartition(scores, -20)[-20:]
            best = best[np.argsort(-scores[best])]
            print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
