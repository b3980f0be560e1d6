"""Prometheus metrics. Most are read at each scrape from numbers that other parts of the server keep.

Every label value comes from a fixed table or is the name of a stored Queue, and never comes from a request.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, make_asgi_app
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp

VERDICTS = ("allowed", "refused", "retry", "unready", "shed", "malformed", "error")

_PREFIX = "vc_admission_"
_BUCKETS = (5e-5, 1e-4, 2.5e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.6, 1, 3, 10)

# A tuple of label values, or a single one -> the sample's value.
Samples = Mapping[Any, float]


def _durations() -> Histogram:
    name, meaning = f"{_PREFIX}review_duration_seconds", "From a whole request to its reply"
    return Histogram(name, meaning, ["path"], buckets=_BUCKETS, registry=None)


class PathMetrics:
    """The counts and durations of one path's reviews."""

    def __init__(self, durations: Histogram | None = None) -> None:
        self.verdicts = dict.fromkeys(VERDICTS, 0)
        self._durations = durations or _durations().labels("")

    def count(self, verdict: str, seconds: float) -> None:
        self.verdicts[verdict] += 1
        self._durations.observe(seconds)


class Metrics(Collector):
    """Every metric of one server."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._durations = _durations()
        self.paths = {path: PathMetrics(self._durations.labels(path)) for path in paths}
        self._sources: list[Callable[[], Metric]] = []
        self.export("reviews_total", "Reviews answered", "path verdict", self._verdicts)

    def _verdicts(self) -> Samples:
        return {(path, verdict): n for path, of in self.paths.items() for verdict, n in of.verdicts.items()}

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
        yield from self._durations.collect()
        for source in self._sources:
            yield source()

    def application(self) -> ASGIApp:
        """The application that serves these metrics, and the usual ones about the process."""
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        app: ASGIApp = make_asgi_app(registry)
        return app
