"""Runs `explain` in this process."""

import io
from contextlib import redirect_stderr, redirect_stdout

from admission.cli import main
from tests.check.conftest import Ran


class Explained(Ran):
    @property
    def causes(self):
        return [cause["id"] for cause in self.report["causes"]]


def run_explain(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main(["explain", *map(str, arguments)])
    return Explained(status, out.getvalue(), err.getvalue())


def explain(cluster, obj, *flags):
    """Explain a stored object, as the administrator unless the flags give another kubeconfig."""
    target = f"{obj['kind']}/{obj['metadata']['name']}"
    return run_explain(
        target, "-n", obj["metadata"]["namespace"], f"--kubeconfig={cluster.kubeconfig}", *flags
    )
