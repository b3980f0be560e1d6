"""Runs our server with one protection taken out, to show that the generated writes find the harm again.

python -m tests.safety.without_fix NAME serve FLAG...
"""

import sys

from admission.cli import main
from admission.rules.pod import checks as pod_checks
from admission.volcano.schema.go_values import GoValues


def _admit_undecodable_values():
    GoValues.findings = lambda *_: iter(())
    return []


def _judge_the_controllers_pods():
    pod_checks.is_controller = lambda *_: False
    return []


def _turned_off(*rules):
    return lambda: [f"--rule={rule}=off" for rule in rules]


# A protection's name -> the configuration that shows its lack, and what takes it out and gives more flags.
FIXES = {
    "undecodable-values": ("proportion", _admit_undecodable_values),
    "work-in-a-parent": ("hierarchy", _turned_off("podgroup-stops-scheduler", "queue-parent-has-work")),
    "the-controllers-pods": ("proportion", _judge_the_controllers_pods),
    "fatal-updates": ("capacity", _turned_off("job-update-fatal")),
    "queue-deletion": ("proportion", _turned_off("queue-delete-unfinished")),
    "starving-guarantees": ("capacity", _turned_off("queue-guarantee-starves")),
}


def command_without(fix):
    return (sys.executable, "-m", __spec__.name, fix, "serve")


if __name__ == "__main__":
    sys.exit(main([*sys.argv[2:], *FIXES[sys.argv[1]][1]()]))
