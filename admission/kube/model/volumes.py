"""A pod's volume, and the kinds that need no storage system of their own."""

from msgspec import field

from admission.kube.model.base import Model
from admission.kube.model.claims import PersistentVolumeClaimTemplate
from admission.kube.model.projections import ConfigMapVolume, DownwardAPIVolume, ProjectedVolume, SecretVolume
from admission.kube.model.storage import (
    AWSElasticBlockStoreVolume,
    AzureDiskVolume,
    AzureFileVolume,
    CephFSVolume,
    CinderVolume,
    CSIVolume,
    FCVolume,
    FlexVolume,
    FlockerVolume,
    GCEPersistentDiskVolume,
    GlusterfsVolume,
    ISCSIVolume,
    NFSVolume,
    PhotonPersistentDiskVolume,
    PortworxVolume,
    QuobyteVolume,
    RBDVolume,
    ScaleIOVolume,
    StorageOSVolume,
    VsphereVirtualDiskVolume,
)
from admission.kube.quantity import Quantity


class HostPathVolume(Model):
    path: str = ""
    type: str | None = None


class EmptyDirVolume(Model):
    medium: str = ""
    size_limit: Quantity | None = None


class GitRepoVolume(Model):
    repository: str = ""
    revision: str = ""
    directory: str = ""


class PersistentVolumeClaimVolume(Model):
    claim_name: str = ""
    read_only: bool = False


class EphemeralVolume(Model):
    volume_claim_template: PersistentVolumeClaimTemplate | None = None


class ImageVolume(Model):
    reference: str = ""
    pull_policy: str = ""


class Volume(Model):
    name: str = ""
    host_path: HostPathVolume | None = None
    empty_dir: EmptyDirVolume | None = None
    gce_persistent_disk: GCEPersistentDiskVolume | None = None
    aws_elastic_block_store: AWSElasticBlockStoreVolume | None = None
    git_repo: GitRepoVolume | None = None
    secret: SecretVolume | None = None
    nfs: NFSVolume | None = None
    iscsi: ISCSIVolume | None = None
    glusterfs: GlusterfsVolume | None = None
    persistent_volume_claim: PersistentVolumeClaimVolume | None = None
    rbd: RBDVolume | None = None
    flex_volume: FlexVolume | None = None
    cinder: CinderVolume | None = None
    cephfs: CephFSVolume | None = None
    flocker: FlockerVolume | None = None
    downward_api: DownwardAPIVolume | None = field(default=None, name="downwardAPI")
    fc: FCVolume | None = None
    azure_file: AzureFileVolume | None = None
    config_map: ConfigMapVolume | None = None
    vsphere_volume: VsphereVirtualDiskVolume | None = None
    quobyte: QuobyteVolume | None = None
    azure_disk: AzureDiskVolume | None = None
    photon_persistent_disk: PhotonPersistentDiskVolume | None = None
    projected: ProjectedVolume | None = None
    portworx_volume: PortworxVolume | None = None
    scale_io: ScaleIOVolume | None = field(default=None, name="scaleIO")
    storageos: StorageOSVolume | None = None
    csi: CSIVolume | None = None
    ephemeral: EphemeralVolume | None = None
    image: ImageVolume | None = None
