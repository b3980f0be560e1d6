"""Run both scenarios on a sandbox, headless, with an HTML report of each. Other flags go to locust."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from loadtests.burst import STRICT_POD_RULES
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import LOOPBACK, free_port


def main() -> int:
    parser = argparse.ArgumentParser("make loadtest", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("reports"), help="the folder for the reports")
    flags, for_locust = parser.parse_known_args()
    flags.out.mkdir(parents=True, exist_ok=True)
    statuses = []
    with Sandbox() as sandbox, sandbox.serving(*STRICT_POD_RULES) as webhook:
        scenarios = {
            "direct": (f"--host={webhook.url}", f"--webhook-ca={sandbox.ca_file}"),
            "through_api": (f"--host={sandbox.url}",),
        }
        for name, target in scenarios.items():
            port = free_port()
            command = [
                *(sys.executable, "-m", "locust", f"--locustfile={Path(__file__).with_name(name)}.py"),
                *("--headless", "--only-summary", "--users=50", "--spawn-rate=50", "--run-time=20s"),
                *(
                    "--stop-timeout=10",
                    f"--html={flags.out / name}.html",
                    f"--kubeconfig={sandbox.kubeconfig}",
                ),
                *("--processes=2", f"--master-bind-host={LOOPBACK}", f"--master-host={LOOPBACK}"),
                *(f"--master-bind-port={port}", f"--master-port={port}", *target, *for_locust),
            ]
            statuses.append(subprocess.run(command, check=False).returncode)
    return int(any(statuses))


if __name__ == "__main__":
    raise SystemExit(main())
