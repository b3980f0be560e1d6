"""Learns the cluster's Kubernetes version from the API server."""

from __future__ import annotations

import logging
import re
from dataclasses import replace

from admission.settings import Settings
from admission.volcano.versions import Version
from informers.client import ApiClient, ApiError

log = logging.getLogger(__name__)


async def kubernetes_version(client: ApiClient) -> Version:
    """The Kubernetes version whose features the API server has. Raises ApiError if it can't be read."""
    info = await client.request("GET", "/version")
    # A server that emulates an older version has that version's feature gates.
    major = info.get("emulationMajor") or info.get("major")
    minor = info.get("emulationMinor") or info.get("minor")
    # Managed clusters give a minor such as "33+". Some builds fill in only gitVersion.
    for text in (f"{major}.{minor}", str(info.get("gitVersion"))):
        if match := re.match(r"v?([1-9])\.([0-9]{1,3})", text):
            return int(match[1]), int(match[2])
    raise ApiError(0, "get /version: the answer holds no version")


async def with_kubernetes_version(settings: Settings, client: ApiClient) -> Settings:
    """The settings with the cluster's version, unless a flag gave one. A failure is only logged."""
    if settings.kubernetes_version is not None:
        return settings
    try:
        return replace(settings, kubernetes_version=await kubernetes_version(client))
    except ApiError as error:
        log.warning("%s; assuming a recent Kubernetes, unless --kubernetes-version is set", error)
        return settings
