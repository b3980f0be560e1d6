"""How long `vc-admission check` takes: one file from a cold start, and many objects in one run."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from admission.documents.writer import as_yaml
from loadtests.bench.results import Table
from loadtests.objects import container, job, queue, task, template

_JOBS_PER_QUEUE = 49


def _manifests(count: int) -> str:
    """That many objects as YAML: Jobs of two tasks, and a Queue for every few dozen of them."""
    sized = container(
        resources={"requests": {"cpu": "1", "memory": "2Gi"}}, env=[{"name": "A", "value": "b"}]
    )
    tasks = [task(name, 2, template=template(containers=[sized])) for name in ("master", "worker")]
    objects = []
    for index in range(count):
        team, place = divmod(index, _JOBS_PER_QUEUE + 1)
        name = f"team-{team}"
        objects.append(
            job(f"job-{index}", queue=name, tasks=tasks) if place < _JOBS_PER_QUEUE else queue(name)
        )
    return as_yaml(objects)


def _seconds(file: Path) -> float:
    """The wall time of a new process that checks the file. It raises unless every object passes."""
    command = [sys.executable, "-P", "-m", "admission", "check", str(file)]
    start = perf_counter()
    subprocess.run(command, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""}, capture_output=True, check=True)
    return perf_counter() - start


def measure(rounds: int = 3, sizes: Sequence[int] = (1, 1000, 10_000)) -> Iterator[Table]:
    """A row for each number of objects, with its time as a multiple of the row above."""
    table = Table("`check` on one file, in a new process", "Objects")
    with TemporaryDirectory() as folder:
        files = {size: Path(folder, f"{size}.yaml") for size in sizes}
        for size, file in files.items():
            file.write_text(_manifests(size), "utf-8")
        # The first run compiles the bytecode, which an installation has already.
        _seconds(files[sizes[0]])
        for _ in range(rounds):
            for size, file in files.items():
                table.add(f"{size:,}", "Seconds", _seconds(file))
    for smaller, larger in pairwise(list(table.rows)):
        above, below = (table.rows[row]["Seconds"] for row in (larger, smaller))
        table.add_ratio(larger, "Times the row above", above, below)
    yield table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    for table in measure(parser.parse_args().rounds):
        print(table.markdown())


if __name__ == "__main__":
    main()
