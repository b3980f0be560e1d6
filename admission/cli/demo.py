"""Start a real etcd and kube-apiserver with the webhook behind them, and submit Jobs and a burst of pods."""

import signal
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from admission.cli.parser import Parser, positive
from admission.errors import UsageError


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    parser.add_switch("--keep", "stay up afterwards, and print a KUBECONFIG to try with kubectl")
    add("--pods", type=positive, default=2000, metavar="N", help="pods in the burst (default %(default)s)")
    add("--in-flight", type=positive, default=300, metavar="N", help="requests at once (default %(default)s)")
    add("--crds", type=Path, metavar="FOLDER", help="Volcano's own CRDs, in place of the stand-ins")


def run(flags: Namespace) -> int:
    if find_spec("rattler") is None:
        raise UsageError(
            "the demo needs the extra [demo]: install vc-admission[demo], or run `make demo` in a clone"
        )
    from loadtests.demo import demo
    from loadtests.sandbox.processes import SandboxError

    # Each of these signals cleans up as Ctrl-C does. SIGINT is listed because a shell starts background jobs
    # with it ignored.
    for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop_signal, signal.default_int_handler)
    try:
        return 0 if demo(pods=flags.pods, in_flight=flags.in_flight, crds=flags.crds, keep=flags.keep) else 1
    except SandboxError as error:
        raise UsageError(" ".join(str(error).split())) from None
