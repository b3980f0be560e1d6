"""`check --cluster`: lays manifests over what a real cluster holds, which is only read."""

from collections.abc import Sequence

from admission.judge.identity import Identity
from admission.judge.live import fill
from admission.judge.objects import Judge
from admission.judge.reader import Absent, Reader
from admission.kube import names
from admission.kube.decoding import Json
from admission.volcano.schema.description import BUILT_IN_KINDS
from admission.volcano.schema.sources import Schemas


async def read_cluster(
    reader: Reader, judge: Judge, subjects: Sequence[Identity], given: Schemas, notes: list[str]
) -> tuple[dict[Identity, Json], Schemas]:
    """Fill the judge's stores. Returns the subjects that are stored already, and the schemas to use."""
    reviewed = [subject for subject in subjects if subject.reviewed_as is not None]
    namespaces = sorted({each.namespace for each in reviewed if names.is_dns_label(each.namespace)})
    notes += await fill(reader, judge, judge.caches(), namespaces)
    schemas: Schemas = {}
    wanted = {(each.api_version, each.kind) for each in reviewed} - given.keys() - BUILT_IN_KINDS.keys()
    for api_version in sorted({key[0] for key in wanted}):
        if (served := await reader.schemas(api_version)) is None:
            notes.append(
                f"the API server gives no schema for {api_version}; going on with our own description"
            )
        schemas |= served or {}
    existing, forbidden = {}, set()
    for subject in dict.fromkeys(subjects):
        kind = judge.kinds[subject.api_version, subject.kind]
        if (resource := kind.within(subject.namespace)) in forbidden:
            continue
        if (found := await reader.get(kind, subject.namespace, subject.name)) is Absent.FORBIDDEN:
            forbidden.add(resource)
            notes.append(f"no permission to get {resource}; taking those among the inputs for new")
        elif found is not Absent.MISSING:
            existing[subject] = found
    return existing, schemas | given
