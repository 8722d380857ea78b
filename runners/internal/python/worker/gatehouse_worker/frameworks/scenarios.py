"""One round of each of MLPerf Inference's ways of issuing queries."""

import itertools
import random
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

Query = Callable[[], None]

FEWEST = 11  # queries of a single stream: a round then has a 90th percentile, and six have enough for early stopping
TRIAL = 100  # the fewest of a server, of which one may then be late
TRIALS, RETREAT = 6, 0.8
REPLAYED, REPLAY_LATE = 20_000, 0.005  # half of what a trial allows, so that most pass
SPIN = 0.001  # seconds before an arrival from which sleeping is too inexact


@dataclass(frozen=True)
class Terms:
    seconds: float  # the least that a round takes
    bound: float  # on a server's latency
    seed: float


@dataclass
class Round:
    seconds: float
    latencies: list[float]  # from when each query was due
    services: list[float] = field(default_factory=list)  # from when it was begun
    rate: float = 0  # of the arrivals that a server kept up with; 0: none


def back_to_back(query: Query, seconds: float, fewest: int) -> Round:
    marks = [time.perf_counter()]
    while len(marks) <= fewest or marks[-1] - marks[0] < seconds:
        query()
        marks.append(time.perf_counter())
    return Round(marks[-1] - marks[0], [end - start for start, end in itertools.pairwise(marks)])


def single_stream(query: Query, terms: Terms) -> Round:
    return back_to_back(query, terms.seconds, FEWEST)


def offline(query: Query, terms: Terms) -> Round:
    """All samples are there from the start, and are taken a batch at a time."""
    return back_to_back(query, terms.seconds, 2)


def server(query: Query, terms: Terms) -> Round:
    """Finds a rate of Poisson arrivals at which 99% of the queries meet the bound, and holds it for the round."""
    services = back_to_back(query, terms.seconds / 10, FEWEST).latencies
    # A stall should cost a trial, not the whole round.
    typical = [seconds for seconds in services if seconds < max(terms.bound, statistics.median(services))] or services
    rate = highest_rate(typical, terms.bound)
    for _ in range(TRIALS if rate else 0):
        if held := trial(query, terms, rate):
            return held
        rate *= RETREAT
    return Round(0, [], services)


def gaps(seed: float) -> Iterator[float]:
    """Yields the times between arrivals at a rate of one a second. Every framework gets the same."""
    chance = random.Random(seed)
    while True:
        yield chance.expovariate(1)


def highest_rate(services: list[float], bound: float) -> float:
    """Replays the times through a queue. A short trial alone would pass at a rate under which the queue grows."""
    unit_gaps = list(itertools.islice(gaps(0), REPLAYED))
    low, high = 0.0, 1 / statistics.fmean(services)
    for _ in range(10):
        rate, latency, late = (low + high) / 2, 0.0, 0
        for gap, service in zip(unit_gaps, itertools.cycle(services)):
            latency = max(latency - gap / rate, 0) + service
            late += latency > bound
        low, high = (rate, high) if late <= REPLAY_LATE * REPLAYED else (low, rate)
    return low if low * statistics.fmean(services) > 0.05 else 0  # below that, a trial is nearly all waiting


def trial(query: Query, terms: Terms, rate: float) -> Round | None:
    arrivals: list[float] = []
    for due in itertools.accumulate(gap / rate for gap in gaps(terms.seed)):
        arrivals.append(due)
        if len(arrivals) >= TRIAL and due >= terms.seconds:
            break
    allowed, found, start = len(arrivals) // TRIAL, Round(0, [], [], rate), time.perf_counter()
    for due in arrivals:
        if (wait := start + due - time.perf_counter() - SPIN) > 0:
            time.sleep(wait)
        while (begun := time.perf_counter() - start) < due:
            pass
        query()
        found.seconds = time.perf_counter() - start
        found.latencies.append(found.seconds - due)
        found.services.append(found.seconds - begun)
        allowed -= found.latencies[-1] > terms.bound
        if allowed < 0:
            return None
    return found


ROUNDS: dict[str, Callable[[Query, Terms], Round]] = {
    "single-stream": single_stream,
    "offline": offline,
    "server": server,
}
