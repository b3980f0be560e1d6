"""Get waiting gangs their nodes from the cluster's autoscaler, by showing it placeholder pods.

It serves the Queues with the annotation vc-admission/scale-up: "true".
"""

from argparse import ArgumentTypeError, Namespace

import uvloop

from admission.cli.api_flags import connect
from admission.cli.controller_flags import add_controller_flags
from admission.cli.parser import Parser, namespace_name, positive, seconds
from admission.cli.rule_flags import settings_from
from admission.errors import UsageError
from admission.findings import quoted
from admission.process import logs
from admission.process.http.listener import ListenError
from admission.scale_up.controller import Controller, ControllerOptions
from admission.scale_up.decision import DecisionBounds


def add_arguments(parser: Parser) -> None:
    add, defaults = parser.add_argument, DecisionBounds()
    add(
        "--placeholder-namespace",
        type=namespace_name,
        required=True,
        metavar="NAME",
        help="the namespace for the placeholder pods and the leader's Lease, which has to exist",
    )
    add(
        "--max-placeholders",
        type=positive,
        default=defaults.max_placeholders,
        metavar="N",
        help="the most placeholders in all (default %(default)s)",
    )
    add(
        "--give-up-after",
        type=_period,
        default=f"{defaults.give_up_after / 60:g}m",
        metavar="DURATION",
        help="how long a gang's placeholders stay if it doesn't start (default %(default)s)",
    )
    add(
        "--retry-after",
        type=_period,
        default=f"{defaults.retry_after / 60:g}m",
        metavar="DURATION",
        help="the pause after giving up, which doubles up to 16 times its length (default %(default)s)",
    )
    add(
        "--settle-time",
        type=_period,
        default=f"{defaults.settle_time:g}s",
        metavar="DURATION",
        help="how long a gang has to stand still before it gets placeholders (default %(default)s)",
    )
    add(
        "--expendable-pods-priority-cutoff",
        type=int,
        default=defaults.priority_cutoff,
        metavar="N",
        help=(
            "the priority below which the autoscaler ignores a pod, as in its own flag (default %(default)s)"
        ),
    )
    add(
        "--placeholder-image",
        default="vc-admission-placeholder",
        metavar="IMAGE",
        help="the image that placeholders name; it is never pulled (default %(default)s)",
    )
    add_controller_flags(parser)


def run(flags: Namespace) -> int:
    logs.configure()
    options = ControllerOptions(
        namespace=flags.placeholder_namespace,
        image=flags.placeholder_image,
        settings=settings_from(flags),
        bounds=DecisionBounds(
            flags.max_placeholders,
            flags.give_up_after,
            flags.retry_after,
            flags.settle_time,
            flags.expendable_pods_priority_cutoff,
        ),
        metrics_address=flags.metrics_address,
    )
    uvloop.run(_control(options, flags))
    return 0


async def _control(options: ControllerOptions, flags: Namespace) -> None:
    async with connect(flags) as client:
        try:
            controller = Controller(options, client)
        except ListenError as error:
            raise UsageError(str(error)) from None
        await controller.run()


def _period(text: str) -> float:
    if (value := seconds(text)) == 0:
        raise ArgumentTypeError(f"{quoted(text)} is not a duration above 0, such as 30s or 5m")
    return value
