"""Volcano, installed by Helm as the manual assumes it."""

import os
import re
import shutil

from loadtests.sandbox.cluster import STOCK_SCHEDULER
from loadtests.sandbox.processes import wait_for

# A version -> the variable that names the folder with its real chart, and its CRDs among Volcano's data.
RELEASES = {"1.15.1": ("VOLCANO_1_15_CHART", "crds"), "1.8.2": ("VOLCANO_1_8_CHART", "crds-1.8.2")}


def install(reader, volcano_data, version="1.15.1"):
    """Put the chart into the reader's folder `volcano`, install it, and wait until its webhook answers."""
    variable, crds = RELEASES[version]
    if chart := os.environ.get(variable):
        shutil.copytree(chart, reader.folder / "volcano")
    else:
        _chart_from_rendering(reader, volcano_data / "chart" / f"{version}-default.yaml", version)
        shutil.copytree(volcano_data / crds, reader.folder / "volcano" / "crds")
        reader.cluster.configure_scheduler(STOCK_SCHEDULER)
    reader.run("helm install volcano ./volcano -n volcano-system --wait")
    await_webhook(reader.cluster)
    for name in ("root", "default"):
        reader.cluster.create_queue(name)


def await_webhook(cluster):
    def answers():
        queue = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "spec": {"weight": 1}}
        return cluster.api.create(queue | {"metadata": {"name": "root"}}, dry_run=True).status in (201, 409)

    cluster.await_configurations()
    wait_for(answers, "Volcano's webhook", timeout=180, interval=0.5)


def _chart_from_rendering(reader, rendering, version):
    """A chart of just the admission objects, each in the template that it came from, with their switches."""
    reader.write("volcano/Chart.yaml", f"{{apiVersion: v2, name: volcano, version: {version}}}")
    paths = re.search(r"--enabled-admission=(\S+)", rendering.read_text())[1]
    reader.write("volcano/values.yaml", f'custom: {{admission_enable: true, enabled_admissions: "{paths}"}}')
    templates = {}
    for document in re.split(r"^---\n", rendering.read_text(), flags=re.M):
        if source := re.search(r"^# Source: (\S+)", document, re.M):
            document = document.replace(paths, "{{ .Values.custom.enabled_admissions }}")
            if hooked := re.search(r"^ +path: (/\w+/(?:mutate|validate))$", document, re.M):
                condition = f'contains "{hooked[1]}" .Values.custom.enabled_admissions'
                document = "{{ if " + condition + " }}\n" + document + "{{ end }}\n"
            templates.setdefault(source[1], []).append(document)
    for path, documents in templates.items():
        reader.write(
            path, "{{ if .Values.custom.admission_enable }}\n" + "---\n".join(documents) + "{{ end }}\n"
        )
