"""Runs a command in this process, also from several threads."""

import io
import threading
from contextlib import redirect_stderr, redirect_stdout

from admission.cli import main
from tests.check.conftest import Ran

# There is one standard output.
_ONE_AT_A_TIME = threading.Lock()


def run(cluster, *arguments):
    """As the administrator, unless the arguments give another kubeconfig."""
    with _ONE_AT_A_TIME, redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main([str(arguments[0]), f"--kubeconfig={cluster.kubeconfig}", *map(str, arguments[1:])])
    return Ran(status, out.getvalue(), err.getvalue())
