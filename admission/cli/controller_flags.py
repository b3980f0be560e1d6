"""The flags that the controllers, `scale-up` and `dispatch`, have in common."""

from admission.cli.addresses import address
from admission.cli.api_flags import add_api_flags
from admission.cli.parser import Parser
from admission.cli.rule_flags import add_rule_flags


def add_controller_flags(parser: Parser) -> None:
    parser.add_argument(
        "--metrics-address",
        type=address,
        metavar="HOST:PORT",
        help="serve metrics and probes here, over HTTP",
    )
    add_rule_flags(parser)
    add_api_flags(parser)
