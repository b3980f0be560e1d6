"""Release held Jobs as their turns come: within each Queue's limits on running work, and each ResourceQuota.

The server holds work only if its --dispatcher flag names the user that this runs as.
"""

import sys
from argparse import Namespace

import uvloop

from admission.cli.api_flags import connect
from admission.cli.controller_flags import add_controller_flags
from admission.cli.parser import Parser, namespace_name
from admission.cli.rule_flags import settings_from
from admission.cluster import JOBS, NAMESPACES, POD_GROUPS, QUEUES, SCHEDULER_CONFIGS
from admission.cluster.stores import Stores, resource_of
from admission.dispatch.controller import Dispatcher
from admission.errors import UsageError
from admission.findings import counted, printable
from admission.holding.release_all import release_all
from admission.judge.reader import Absent, Reader
from admission.judge.releases import with_releases
from admission.process import logs
from admission.process.http.listener import ListenError
from admission.settings import Settings
from informers.client import ApiClient


def add_arguments(parser: Parser) -> None:
    parser.add_switch("--release-all", "free every held Job, whatever the limits say, and exit")
    parser.add_argument(
        "--lease-namespace",
        type=namespace_name,
        metavar="NAME",
        help="the namespace for the leader's Lease (default: --webhook-namespace)",
    )
    add_controller_flags(parser)


def run(flags: Namespace) -> int:
    return uvloop.run((_free_everything if flags.release_all else _dispatch)(settings_from(flags), flags))


async def _dispatch(settings: Settings, flags: Namespace) -> int:
    logs.configure()
    async with connect(flags) as client:
        namespace = flags.lease_namespace or settings.webhook_namespace
        try:
            dispatcher = Dispatcher(client, settings, namespace, flags.metrics_address)
        except ListenError as error:
            raise UsageError(str(error)) from None
        await dispatcher.run()
    return 0


async def _free_everything(settings: Settings, flags: Namespace) -> int:
    released: set[str] = set()
    async with connect(flags, interactive=True) as client:
        settings = await with_releases(settings, client)
        # The second round is for the PodGroups that the controller was making during the first.
        for _ in range(2):
            left = {}
            async for job, problem in release_all(client, (await _listed(client, settings)).cluster):
                if problem:
                    left[job.key] = problem
                else:
                    released.add(job.uid)
    for key, problem in left.items():
        print(printable(f"Job {key} is still held: {problem}"), file=sys.stderr)
    print(f"released {counted(len(released), 'Job')}")
    return 1 if left else 0


async def _listed(client: ApiClient, settings: Settings) -> Stores:
    stores, reader = Stores(settings, is_live=True), Reader(client)
    for cache in (QUEUES, SCHEDULER_CONFIGS, NAMESPACES, JOBS, POD_GROUPS):
        resource = resource_of(cache, settings)
        if await reader.visit(cache.kind, resource, stores.add) is Absent.FORBIDDEN:
            raise UsageError(f"no permission to list {resource}")
    return stores
