"""Programs that were written against the first release keep working."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from admission.compat.aliases import ALIASES

HERE = Path(__file__).parent
# Each line has a module of the first release, and its public names.
RELEASED = dict(line.split(":") for line in (HERE / "released_names.txt").read_text().splitlines())


def test_a_program_that_judges_a_job_runs_unchanged():
    done = subprocess.run([sys.executable, HERE / "first_release_program.py"], capture_output=True, text=True)
    assert done.stdout.endswith("judged\n"), done.stderr


def test_every_released_name_is_still_in_its_place():
    lost = [
        f"{module}.{name}"
        for module, names in RELEASED.items()
        for name in names.split()
        if not hasattr(import_module(module), name)
    ]
    assert lost == []


def test_the_table_has_only_what_was_released():
    for old in ALIASES:
        module, _, name = f"admission.{old}".partition(":")
        assert not name or name in RELEASED[module].split()
        assert module in RELEASED


def test_an_old_name_is_the_same_object_however_it_is_imported():
    import admission.gosyntax.cron
    from admission.modes import Mode
    from admission.offline import reports

    from admission.config import resource_groups
    from admission.reports import output
    from admission.rules.pod import resource_groups as old_resource_groups
    from admission.volcano.gosyntax import cron

    everything = {}
    exec("from admission.modes import *", everything)
    assert everything["Mode"] is Mode is admission.rule.Mode
    assert admission.gosyntax.cron.fault is cron.fault
    assert reports.as_json is output.as_json
    assert old_resource_groups.parse is resource_groups.parse
    with pytest.raises(ImportError):
        from admission.modes import Absent  # noqa: F401


def test_our_own_code_uses_no_old_name():
    source = "import sys, admission.cli.serve, admission.cli.check, admission.cli.audit; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True).stdout.split()
    assert "admission.app" in loaded
    assert not {"admission.modes", "admission.stores", "admission.compat.wrappers"} & set(loaded)
