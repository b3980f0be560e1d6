"""Learns the cluster's releases of Kubernetes and Volcano from the API server. Any user may ask for both."""

import logging
import re
from dataclasses import replace

from admission.kube.decoding import Json
from admission.settings import Settings
from admission.volcano.release_marks import API_VERSIONS, release_of
from admission.volcano.schema.sources import in_openapi
from admission.volcano.versions import LATEST, Version
from informers.client import ApiClient
from informers.errors import ApiError, ConnectionRefused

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


async def volcano_version(client: ApiClient) -> Version:
    """The minor release of Volcano that the cluster's CRDs are from. Raises ApiError if it can't be told."""
    schemas: dict[str, Json] = {}
    for api_version in API_VERSIONS:
        document = await client.request("GET", f"/openapi/v3/apis/{api_version}")
        schemas |= {kind: schema for (_, kind), schema in in_openapi(document).items()}
    if (version := release_of(schemas)) is None:
        raise ApiError(0, "the CRDs of Job and Queue are not those of a release")
    return version


def with_volcano(settings: Settings, version: Version | None) -> Settings:
    """The settings for the release that the CRDs show, or for an unknown one. A flag's release stays."""
    if settings.volcano_source == "flag":
        return settings
    return replace(
        settings, volcano_version=version or LATEST, volcano_source="crds" if version else "unknown"
    )


def warn_of_unknown_volcano(error: ApiError) -> None:
    log.warning(
        "Volcano's release is unknown (%s); using only what holds on every release, unless --volcano-version"
        " is set",
        error,
    )


async def with_releases(settings: Settings, client: ApiClient) -> Settings:
    """The settings with both of the cluster's releases, unless flags gave them. A failure is only logged."""
    settings = await with_kubernetes_version(settings, client)
    if settings.volcano_source == "flag":
        return settings
    try:
        return with_volcano(settings, await volcano_version(client))
    except ApiError as error:
        # Where the API server doesn't answer at all, the caller's next call says so.
        if not isinstance(error, ConnectionRefused):
            warn_of_unknown_volcano(error)
        return with_volcano(settings, None)
