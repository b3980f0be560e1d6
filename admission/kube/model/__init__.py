"""Typed views of core/v1's PodTemplateSpec, as of Kubernetes 1.35.

A field that Kubernetes tells absent from zero (a pointer, in Go) is `X | None`. Any other defaults to its
zero value, so two spellings of one meaning decode alike. Only quantities keep their spelling.
"""

from admission.kube.model.base import Int32, Int64, Model
from admission.kube.model.claims import PersistentVolumeClaimSpec
from admission.kube.model.containers import Container, ResourceRequirements
from admission.kube.model.meta import LabelSelector, ObjectMeta, OwnerReference
from admission.kube.model.pod import PodSpec, PodTemplate
from admission.kube.model.scheduling import Affinity, Toleration
from admission.kube.model.volumes import Volume
