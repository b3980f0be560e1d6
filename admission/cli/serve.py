"""Serve Volcano's admission webhooks over TLS. Every flag of vc-webhook-manager is accepted."""

import sys
from argparse import SUPPRESS, ArgumentTypeError, Namespace
from dataclasses import replace
from importlib.metadata import version

import uvloop

from admission.cli.addresses import address, port
from admission.cli.api_flags import add_api_flags, connect
from admission.cli.parser import PROGRAM, Parser, object_name, seconds
from admission.cli.rule_flags import add_rule_flags, optional_file, settings_from
from admission.errors import UsageError
from admission.findings import quoted
from admission.judge.catalog import WEBHOOKS
from admission.process import logs
from admission.process.http.listener import Address, ListenError, raise_file_limit
from admission.server.app import App, ServerOptions
from admission.server.upkeep.volcanos_hook import NOT_LOOKED_YET
from admission.settings import NamesShown
from certs.pem import CertificateError

_DEFAULT_PATHS = (
    "/jobs/mutate,/jobs/validate,/podgroups/mutate,/pods/validate,/pods/mutate,"
    "/queues/mutate,/queues/validate"
)
_HOLDING_PATHS = ("/jobs/mutate", "/podgroups/mutate", "/podgroups/validate")
# How long a worker thread may go on while the event loop waits for it. The loop waits so after each read
# and each write, so Python's 5 ms would add up to tens of milliseconds for a small review.
_SWITCH_SECONDS = 0.0002
_DEFAULT_HEALTHZ = Address("", 11251)
# Flags of vc-webhook-manager that change no verdict there, and nothing here.
_IGNORED = (
    *("webhook-service-name", "webhook-url", "ignored-namespaces", "vmodule", "stderrthreshold"),
    *("alsologtostderrthreshold", "log-backtrace-at", "log-dir", "log-file", "log-file-max-size"),
    "log-flush-frequency",
)
_IGNORED_SWITCHES = (
    *("logtostderr", "alsologtostderr", "add-dir-header", "one-output", "skip-headers", "skip-log-headers"),
    "legacy-stderr-threshold-behavior",
)


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--listen-address",
        default="",
        metavar="HOST",
        help="the address to serve reviews on (default: all, IPv4 and IPv6)",
    )
    add("--port", type=port, default=8443, help="the port to serve reviews on (default %(default)s)")
    add(
        "--tls-cert-file",
        type=optional_file,
        metavar="FILE",
        help="the serving certificate; reloaded on change",
    )
    add("--tls-private-key-file", type=optional_file, metavar="FILE", help="that certificate's private key")
    add(
        "--ca-cert-file",
        type=optional_file,
        metavar="FILE",
        help="a CA to keep in the caBundle of the webhook configurations",
    )
    add(
        "--webhook-configuration",
        type=object_name,
        metavar="NAME",
        help="the name of those configurations (default: the names in Volcano's chart)",
    )
    add(
        "--client-ca-file",
        type=optional_file,
        metavar="FILE",
        help="demand a client certificate from this CA",
    )
    add(
        "--enabled-admission",
        type=_paths,
        default=_DEFAULT_PATHS,
        metavar="PATHS",
        help="the paths to serve, with commas (default %(default)s)",
    )
    add(
        "--admission-conf",
        type=optional_file,
        metavar="FILE",
        help="resource groups for /pods/mutate; reloaded",
    )
    add(
        "--cache-wait",
        type=seconds,
        default="500ms",
        metavar="DURATION",
        help="how long a refusal that rests on a cache waits for the watch (default %(default)s)",
    )
    parser.add_switch(
        "--show-all-names", "let replies name anything in the cluster, although any pod can ask for them"
    )
    parser.add_switch("--stamp-submitter", "annotate new work with the user who submitted it", True)
    add(
        "--dispatcher",
        default="",
        metavar="USERNAME",
        help="hold Jobs that are over a limit or a quota, and let only this user release them",
    )
    parser.add_switch("--shadow", "admit everything unchanged; only log and count verdicts")
    parser.add_switch(
        "--pod-hook-narrowed", "the pod hook skips most pods; report the rules that need every pod"
    )
    parser.add_switch("--enable-healthz", "serve the probes on --healthz-address as well", None)
    add(
        "--healthz-address",
        type=address,
        metavar="HOST:PORT",
        help=f"where to serve the probes, over HTTPS (default {_DEFAULT_HEALTHZ})",
    )
    add(
        "--metrics-address",
        type=address,
        metavar="HOST:PORT",
        help="serve Prometheus metrics here, over HTTP",
    )
    add(
        "--shutdown-delay",
        type=seconds,
        default="5s",
        metavar="DURATION",
        help="how long to keep serving after SIGTERM (default %(default)s)",
    )
    add(
        "--graceful-shutdown-time",
        type=seconds,
        default="30s",
        metavar="DURATION",
        help="how long requests in flight may take after that (default %(default)s)",
    )
    add_rule_flags(parser)
    add_api_flags(parser)
    parser.add_switch("--version", "print the version and exit")
    add("-v", "--v", help=SUPPRESS)
    for name in _IGNORED:
        add(f"--{name}", help=SUPPRESS)
    for name in _IGNORED_SWITCHES:
        parser.add_switch(f"--{name}", SUPPRESS)


def run(flags: Namespace) -> int:
    if flags.version:
        print(f"{flags.program} {version(PROGRAM)}")
        return 0
    logs.configure()
    options = options_from(flags)
    raise_file_limit()
    sys.setswitchinterval(_SWITCH_SECONDS)
    uvloop.run(_serve(options, flags))
    return 0


async def _serve(options: ServerOptions, flags: Namespace) -> None:
    async with connect(flags) as client:
        try:
            app = App(options, client)
        except (CertificateError, ListenError) as error:
            raise UsageError(str(error)) from None
        await app.run()


def options_from(flags: Namespace) -> ServerOptions:
    """The server's options for the parsed flags. Raises `UsageError`."""
    if flags.tls_cert_file is None or flags.tls_private_key_file is None:
        raise UsageError("serve needs --tls-cert-file and --tls-private-key-file; see `vc-admission --help`")
    if flags.webhook_configuration is not None and flags.ca_cert_file is None:
        raise UsageError("--webhook-configuration needs --ca-cert-file, the CA to keep in it")
    if flags.dispatcher and (
        missing := [path for path in _HOLDING_PATHS if path not in flags.enabled_admission]
    ):
        raise UsageError(f"--dispatcher needs {', '.join(missing)} in --enabled-admission")
    probes = flags.enable_healthz
    if probes is None:
        probes = flags.healthz_address is not None or flags.client_ca_file is not None
    shown = NamesShown.NONE if flags.client_ca_file is None else NamesShown.OWN_NAMESPACE
    return ServerOptions(
        settings=replace(
            settings_from(flags),
            names_shown=NamesShown.ALL if flags.show_all_names else shown,
            stamps_submitter=flags.stamp_submitter,
            dispatcher=flags.dispatcher,
            cannot_hold=NOT_LOOKED_YET if flags.dispatcher else "",
        ),
        paths=flags.enabled_admission,
        address=Address(flags.listen_address.strip("[]"), flags.port),
        cert_file=flags.tls_cert_file,
        key_file=flags.tls_private_key_file,
        ca_file=flags.ca_cert_file,
        client_ca_file=flags.client_ca_file,
        admission_conf=flags.admission_conf,
        healthz_address=(flags.healthz_address or _DEFAULT_HEALTHZ) if probes else None,
        metrics_address=flags.metrics_address,
        cache_wait=flags.cache_wait,
        shutdown_delay=flags.shutdown_delay,
        shutdown_grace=flags.graceful_shutdown_time,
        shadow=flags.shadow,
        policy_file=flags.policy,
        pod_hook_narrowed=flags.pod_hook_narrowed,
        webhook_configuration=flags.webhook_configuration,
    )


def _paths(text: str) -> tuple[str, ...]:
    paths = tuple(dict.fromkeys(path.strip() for path in text.split(",") if path.strip()))
    for path in paths:
        if path not in WEBHOOKS:
            raise ArgumentTypeError(f"there is no path {quoted(path)}; the paths are {', '.join(WEBHOOKS)}")
    return paths
