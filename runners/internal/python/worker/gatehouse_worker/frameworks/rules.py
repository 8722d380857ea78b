"""A scenario's figures over its rounds, and MLPerf Inference's rules on duration and the count of queries."""

import math
import statistics

from ..outcomes import Figures, Values
from .scenarios import Round

LEAST_SECONDS, LEAST_OFFLINE_SAMPLES = 600, 24_576
CONFIDENCE = 0.99


def percentile(values: list[float], share: float) -> float:
    """By nearest rank: MLPerf reports a latency that some query had, and does not interpolate."""
    return sorted(values)[math.ceil(round(share * len(values), 6)) - 1]


def most_late(queries: int, tail: float) -> int:
    """Early stopping: how many may be late while it stays sure that fewer than `tail` are. -1 if not even none."""
    chance, logarithm = 0.0, queries * math.log1p(-tail)
    for late in range(queries):
        chance += math.exp(logarithm)
        if chance > 1 - CONFIDENCE:
            return late - 1
        logarithm += math.log((queries - late) / (late + 1) * tail / (1 - tail))
    return -1


def single_stream(rounds: list[Round]) -> Figures:
    latencies = sorted(latency for r in rounds for latency in r.latencies)
    late = most_late(len(latencies), 0.1)
    too_few = "" if late > 0 else f"{len(latencies)} queries of the 64 that early stopping needs"
    return {
        "latency": Values([statistics.median(r.latencies) for r in rounds]),
        "latency_p90": Values([percentile(r.latencies, 0.9) for r in rounds]),
        "early_stopping_p90": Values(note=too_few) if too_few else Values([latencies[-late]]),
        **validity(rounds, len(latencies), too_few),
    }


def offline(rounds: list[Round], batch: int) -> Figures:
    samples = batch * sum(len(r.latencies) for r in rounds)
    too_few = f"{samples:,} samples of {LEAST_OFFLINE_SAMPLES:,}" if samples < LEAST_OFFLINE_SAMPLES else ""
    throughput = Values([batch * len(r.latencies) / r.seconds for r in rounds])
    return {"throughput": throughput, **validity(rounds, samples, too_few)}


def server(rounds: list[Round], bound: float) -> Figures:
    held = [r for r in rounds if r.rate]
    queries = sum(len(r.latencies) for r in held)
    late = sum(latency > bound for r in held for latency in r.latencies)
    too_few = (
        "" if late <= most_late(queries, 0.01) else f"{queries:,} queries, {late} late: too few for early stopping"
    )
    note = ""
    if len(held) < len(rounds):
        note = f"in {len(rounds) - len(held)} of {len(rounds)} rounds no rate met latency_bound: raise it"
    return {
        "service_time": Values([statistics.median(r.services) for r in rounds]),
        "rate": Values([r.rate for r in rounds], note=note),
        "latency_p99": Values([percentile(r.latencies, 0.99) for r in held], note=note),
        **validity(held, queries, too_few),
    }


def validity(rounds: list[Round], queries: int, too_few: str) -> Figures:
    seconds = sum(r.seconds for r in rounds)
    too_short = f"{seconds:.3g} s of {LEAST_SECONDS} s" if seconds < LEAST_SECONDS else ""
    unmet = "; ".join(filter(None, [too_short, too_few]))
    return {"duration": Values([seconds]), "queries": Values([queries]), "valid": Values([int(not unmet)], note=unmet)}
