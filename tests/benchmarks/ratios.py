"""Timing contenders side by side, and holding their ratios to targets."""

import timeit


def best_seconds(jobs, turns, repeats=1):
    """The jobs take turns, so that a busy moment slows them all."""
    taken = [[timeit.timeit(job, number=repeats) / repeats for job in jobs.values()] for _ in range(turns)]
    return dict(zip(jobs, map(min, zip(*taken, strict=True)), strict=True))


class Targets:
    """Prints each ratio beside its target, and fails at the end if any was missed."""

    def __enter__(self):
        self.missed = 0
        return self

    def __exit__(self, kind, *_):
        if self.missed and not kind:
            raise SystemExit(f"Targets missed: {self.missed}.")

    def at_least(self, name, ratio, target):
        self._note(f"{name}: {ratio:.2f} (target: at least {target})", ratio >= target)

    def at_most(self, name, ratio, target):
        self._note(f"{name}: {ratio:.2f} (target: at most {target})", ratio <= target)

    def _note(self, line, met):
        print(line if met else f"{line} MISSED", flush=True)
        self.missed += not met
