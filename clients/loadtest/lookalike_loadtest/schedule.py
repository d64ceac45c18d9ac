"""When visits are due. It never looks at the server, so a slow one cannot slow the load."""

from itertools import count
from time import perf_counter

from gevent.event import Event


class Schedule:
    def __init__(self, visits_a_second: float, seconds: float) -> None:
        self.seconds = seconds
        self._offsets = (number / visits_a_second for number in count())
        self._begun, self._stopped = Event(), Event()

    def begin(self) -> None:
        self.start = perf_counter()
        self._begun.set()

    def stop(self) -> None:
        self._stopped.set()

    def next_visit(self) -> float:
        self._begun.wait()
        return self.start + next(self._offsets)

    def wait_until(self, due: float) -> bool:
        """False if the run ends first."""
        return due < self.start + self.seconds and not self._stopped.wait(max(0, due - perf_counter()))
