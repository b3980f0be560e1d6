"""Prometheus metrics. Reviews count in plain numbers, which are turned into samples at each scrape.

Every label value comes from a fixed table, never from a request.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector, make_asgi_app
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp

VERDICTS = ("allowed", "refused", "retry", "unready", "shed", "malformed", "error")

_PREFIX = "vc_admission_"
_BUCKETS = (5e-5, 1e-4, 2.5e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.6, 1, 3, 10)

# Label values, or one alone -> the sample's value.
Samples = Mapping[Any, float]


class PathMetrics:
    __slots__ = ("buckets", "seconds", "verdicts")

    def __init__(self) -> None:
        self.verdicts = dict.fromkeys(VERDICTS, 0)
        self.buckets = [0] * (len(_BUCKETS) + 1)
        self.seconds = 0.0

    def count(self, verdict: str, seconds: float) -> None:
        self.verdicts[verdict] += 1
        self.buckets[bisect_left(_BUCKETS, seconds)] += 1
        self.seconds += seconds


class Metrics(Collector):
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = {path: PathMetrics() for path in paths}
        self._sources: list[Callable[[], Metric]] = []

    def export(self, name: str, meaning: str, labels: str, read: Callable[[], Samples | float]) -> None:
        """Export what `read` gives at each scrape: as a counter if the name ends in `_total`."""
        kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily

        def family() -> Metric:
            metric = kind(_PREFIX + name, meaning, labels=labels.split())
            samples = read()
            for key, value in samples.items() if isinstance(samples, Mapping) else [((), samples)]:
                metric.add_metric([key] if isinstance(key, str) else [str(part) for part in key], value)
            return metric

        self._sources.append(family)

    def collect(self) -> Iterator[Metric]:
        reviews = CounterMetricFamily(
            f"{_PREFIX}reviews_total", "Reviews answered", labels=["path", "verdict"]
        )
        latency = HistogramMetricFamily(
            f"{_PREFIX}review_duration_seconds", "From a whole request to its reply", labels=["path"]
        )
        bounds = [*(str(float(bound)) for bound in _BUCKETS), "+Inf"]
        for path, counted in self.paths.items():
            for verdict, count in counted.verdicts.items():
                reviews.add_metric([path, verdict], count)
            cumulative = list(zip(bounds, accumulate(counted.buckets), strict=True))
            latency.add_metric([path], cumulative, counted.seconds)
        yield reviews
        yield latency
        for source in self._sources:
            yield source()

    def application(self) -> ASGIApp:
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        app: ASGIApp = make_asgi_app(registry)
        return app
