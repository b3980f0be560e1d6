"""Checks of volumes on network storage and cloud disks."""

import re
from collections.abc import Callable
from typing import Any

from admission.findings import Finding, Findings, key_path
from admission.kube import names
from admission.kube.checks.messages import bad_name, missing, not_among, not_one, out_of_range
from admission.kube.model import Model, storage

_SourceCheck = Callable[[Any], Findings]

_MAX_LUN_OR_PARTITION = 255
_CACHING_MODES = ("None", "ReadOnly", "ReadWrite")
_DISK_KINDS = ("Shared", "Dedicated", "Managed")
_ISCSI_NAME = "a name like iqn.2001-04.com.example:disk, or one that starts with eui. or naa."
_RESERVED_DOMAINS = (".kubernetes.io", ".k8s.io")

_iqn_date = re.compile(r"iqn\.[0-9]{4}-[0-9]{2}\.").search
_eui_or_naa = re.compile(r"eui.[A-Za-z0-9]{16}|naa.[A-Za-z0-9]{32}").fullmatch


def _requires(*fields: str, then: _SourceCheck | None = None) -> _SourceCheck:
    """A check that requires these fields, by their JSON names, and then runs the check `then`."""

    def check(source: Model) -> Findings:
        for field in fields:
            if not getattr(source, source.__struct_fields__[source.__struct_encode_fields__.index(field)]):
                yield Finding(field, "is not set", "this kind of volume needs it")
        if then:
            yield from then(source)

    return check


def _nfs(source: storage.NFSVolume) -> Findings:
    if not source.path.startswith("/"):
        yield bad_name("path", source.path, "an absolute path")


def _csi(source: storage.CSIVolume) -> Findings:
    if len(source.driver) > 63 or not names.is_dns_subdomain(source.driver.lower()):
        yield bad_name("driver", source.driver, "a domain name of at most 63 characters")
    if (secret := source.node_publish_secret_ref) and not names.is_dns_subdomain(secret.name):
        yield bad_name("nodePublishSecretRef.name", secret.name, names.DNS_SUBDOMAIN)


def _iscsi(source: storage.ISCSIVolume) -> Findings:
    for field, name in (("iqn", source.iqn), ("initiatorName", source.initiator_name)):
        if name is not None and not _is_iscsi_name(name):
            yield bad_name(field, name, _ISCSI_NAME)
    if not 0 <= source.lun <= _MAX_LUN_OR_PARTITION:
        yield out_of_range("lun", source.lun, 0, _MAX_LUN_OR_PARTITION)
    if (source.chap_auth_discovery or source.chap_auth_session) and source.secret_ref is None:
        yield missing("secretRef", "the Secret for CHAP authentication")


def _is_iscsi_name(name: str) -> bool:
    if name.startswith("iqn"):
        return _iqn_date(name) is not None and ":" in name[:-1]
    return _eui_or_naa(name) is not None


def _fibre_channel(source: storage.FCVolume) -> Findings:
    if bool(source.target_wwns) == bool(source.wwids):
        yield not_one("", {"targetWWNs": source.target_wwns, "wwids": source.wwids})
    elif source.target_wwns:
        if source.lun is None:
            yield missing("lun", "the unit number on the targets")
        elif not 0 <= source.lun <= _MAX_LUN_OR_PARTITION:
            yield out_of_range("lun", source.lun, 0, _MAX_LUN_OR_PARTITION)


def _flex(source: storage.FlexVolume) -> Findings:
    for key in source.options:
        if f".{key.partition('/')[0].lower()}".endswith(_RESERVED_DOMAINS):
            yield Finding(
                key_path("options", key), "is in a domain that Kubernetes reserves", "use another key"
            )


def _flocker(source: storage.FlockerVolume) -> Findings:
    if bool(source.dataset_name) == bool(source.dataset_uuid):
        yield not_one("", {"datasetName": source.dataset_name, "datasetUUID": source.dataset_uuid})
    if "/" in source.dataset_name:
        yield bad_name("datasetName", source.dataset_name, "a name without '/'")


def _quobyte(source: storage.QuobyteVolume) -> Findings:
    if not all(":" in address for address in source.registry.split(",")):
        yield bad_name("registry", source.registry, "host:port pairs, separated by commas")
    if len(source.tenant) > 64:
        yield bad_name("tenant", source.tenant, "at most 64 characters")


def _partition(
    source: storage.GCEPersistentDiskVolume | storage.AWSElasticBlockStoreVolume,
) -> Findings:
    if not 0 <= source.partition <= _MAX_LUN_OR_PARTITION:
        yield out_of_range("partition", source.partition, 0, _MAX_LUN_OR_PARTITION)


def _azure_disk(source: storage.AzureDiskVolume) -> Findings:
    if source.caching_mode is not None and source.caching_mode not in _CACHING_MODES:
        yield not_among("cachingMode", source.caching_mode, _CACHING_MODES)
    if source.kind is not None and source.kind not in _DISK_KINDS:
        yield not_among("kind", source.kind, _DISK_KINDS)
    start = "/subscriptions/" if source.kind == "Managed" else "https://"
    if not source.disk_uri.startswith(start):
        yield bad_name("diskURI", source.disk_uri, f"one that starts with {start} for this kind of disk")


def _named_secret(source: storage.CinderVolume | storage.StorageOSVolume) -> Findings:
    if source.secret_ref and not source.secret_ref.name:
        yield missing("secretRef.name", "the name of a Secret")


def _storageos(source: storage.StorageOSVolume) -> Findings:
    if not names.is_dns_label(source.volume_name):
        yield bad_name("volumeName", source.volume_name, names.DNS_LABEL)
    if source.volume_namespace and not names.is_dns_label(source.volume_namespace):
        yield bad_name("volumeNamespace", source.volume_namespace, names.DNS_LABEL)
    yield from _named_secret(source)


# The JSON name of a volume source -> its check.
CHECKS: dict[str, _SourceCheck] = {
    "nfs": _requires("server", then=_nfs),
    "csi": _csi,
    "iscsi": _requires("targetPortal", then=_iscsi),
    "fc": _fibre_channel,
    "glusterfs": _requires("endpoints", "path"),
    "rbd": _requires("monitors", "image"),
    "cephfs": _requires("monitors"),
    "flexVolume": _requires("driver", then=_flex),
    "cinder": _requires("volumeID", then=_named_secret),
    "flocker": _flocker,
    "quobyte": _requires("volume", then=_quobyte),
    "gcePersistentDisk": _requires("pdName", then=_partition),
    "awsElasticBlockStore": _requires("volumeID", then=_partition),
    "azureFile": _requires("secretName", "shareName"),
    "azureDisk": _requires("diskName", then=_azure_disk),
    "vsphereVolume": _requires("volumePath"),
    "photonPersistentDisk": _requires("pdID"),
    "portworxVolume": _requires("volumeID"),
    "scaleIO": _requires("gateway", "system", "volumeName"),
    "storageos": _storageos,
}
