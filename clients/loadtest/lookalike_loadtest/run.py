"""One run of the scenarios under Locust."""

import logging
from math import ceil
from time import perf_counter, process_time

from locust.env import Environment

from lookalike import Collection
from lookalike_loadtest.report import Report, Tally
from lookalike_loadtest.scenarios import CALLS_A_VISIT, Visitor
from lookalike_loadtest.schedule import Schedule
from lookalike_loadtest.target import Target


def run(collection: Collection, target: Target, rate: float, seconds: float, timeout: float) -> Report:
    visits_a_second = rate / CALLS_A_VISIT
    schedule, tally = Schedule(visits_a_second, seconds), Tally()
    settings = {"collection": collection, "target": target, "schedule": schedule, "timeout": timeout}
    environment = Environment(user_classes=[type("Visitor", (Visitor,), settings)])
    environment.events.request.add_listener(tally.count)
    environment.events.user_error.add_listener(tally.count_crash)
    logging.getLogger("locust.runners").setLevel(logging.ERROR)  # it warns of starting all users at once

    # Enough that one is free for each visit, even if every call takes until its timeout.
    visitors = ceil(visits_a_second * min(seconds, timeout * CALLS_A_VISIT + 1))
    runner = environment.create_local_runner()
    runner.start(visitors, spawn_rate=visitors)
    if runner.spawning_greenlet:
        runner.spawning_greenlet.join()
    computed = process_time()
    schedule.begin()
    try:
        runner.user_greenlets.join()
    finally:
        schedule.stop()
        runner.user_greenlets.join()  # after an interrupt, calls in flight end before the clean-up
        runner.quit()
    return tally.report(rate, max(seconds, perf_counter() - schedule.start), process_time() - computed)
