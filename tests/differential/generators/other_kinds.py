"""CronJobs, JobFlows and HyperNodes, whose rules read nothing from the cluster."""

from tests import builders
from tests.cases.model import Ask
from tests.differential.generators import syntax


def _create_or_update(dice, path, make):
    obj = make()
    if dice.chance(0.7):
        return Ask(path, obj)
    old = obj if dice.chance(0.15) else make()
    return Ask(path, builders.labelled(obj), old | {"metadata": obj["metadata"]})


def cron_job(dice, scene, version):
    def make():
        name = dice.pick(*["nightly"] * 15, "a.b", "n" * 52, "n" * 53, "n" * 64)
        return builders.cron_job(
            name, syntax.schedule(dice), **dice.some(0.3, timeZone=syntax.time_zone(dice))
        )

    return _create_or_update(dice, "/cronjobs/validate", make)


def job_flow(dice, scene, version):
    def make():
        names = dice.sample("abcdef", dice.randint(0, 6))
        if names and dice.chance(0.1):
            names.append(dice.choice(names))
        flows = []
        for index, name in enumerate(names):
            targets = names[:index] if dice.chance(0.7) else [*names, "absent"]
            flows.append([name, *dice.choices(targets, k=dice.randint(0, 2) if targets else 0)])
        dice.shuffle(flows)
        return builders.job_flow(*flows)

    return _create_or_update(dice, "/jobflows/validate", make)


def hyper_node(dice, scene, version):
    def selector():
        if dice.chance(0.8):
            return builders.regex(syntax.pattern(dice))
        return dice.pick({"exactMatch": {"name": "node-1"}}, {"labelMatch": {"matchLabels": {"rack": "1"}}})

    def make():
        return builders.hyper_node(*dice.times(0 if dice.chance(0.1) else 1, 2, selector))

    return _create_or_update(dice, "/hypernodes/validate", make)
