"""The words for a setting that only a plugin heeds, where the scheduler's configuration lacks that plugin."""

from admission.cluster import Cluster


def without_plugin(plugin: str, outcome: str, cluster: Cluster) -> str:
    if cluster.scheduler.config.is_assumed:
        return f"unless the scheduler has the plugin {plugin}, which by default it lacks, {outcome}"
    return f"the scheduler lacks the plugin {plugin}, so {outcome}"
