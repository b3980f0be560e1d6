"""Environment variables and where their values come from."""

from admission.kube.model.base import Model
from admission.kube.quantity import Quantity


class ObjectFieldSelector(Model):
    api_version: str = ""
    field_path: str = ""


class ResourceFieldSelector(Model):
    container_name: str = ""
    resource: str = ""
    divisor: Quantity = 0


class KeySelector(Model):
    """One key of a ConfigMap or a Secret."""

    name: str = ""
    key: str = ""
    optional: bool | None = None


class FileKeySelector(Model):
    volume_name: str = ""
    path: str = ""
    key: str = ""
    optional: bool | None = None


class EnvVarSource(Model):
    field_ref: ObjectFieldSelector | None = None
    resource_field_ref: ResourceFieldSelector | None = None
    config_map_key_ref: KeySelector | None = None
    secret_key_ref: KeySelector | None = None
    file_key_ref: FileKeySelector | None = None


class EnvVar(Model):
    name: str = ""
    value: str = ""
    value_from: EnvVarSource | None = None


class EnvSource(Model):
    """A whole ConfigMap or Secret."""

    name: str = ""
    optional: bool | None = None


class EnvFromSource(Model):
    prefix: str = ""
    config_map_ref: EnvSource | None = None
    secret_ref: EnvSource | None = None
