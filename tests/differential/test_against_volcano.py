"""The same requests go to our server and to Volcano's. tests/README.md has the commands."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import orjson
import pytest

from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.peers import PATHS_OF
from tests.builders import defaulted_job, stored_queue
from tests.cases import loader
from tests.cases.meaning import disagreement
from tests.cases.model import NEW, OLD, Ask
from tests.cases.scenes import FLAT
from tests.differential.differences import explaining
from tests.differential.generators.rounds import rounds
from tests.differential.pair import Pair, outcome
from tests.volcano_rules import ONLY_VOLCANOS_RULES

COUNT = int(os.environ.get("DIFFERENTIAL_COUNT", "1000"))
SEED = os.environ.get("DIFFERENTIAL_SEED", "0")


@pytest.fixture(scope="class")
def pair(request, volcano_program, volcano_data):
    version = request.cls.version
    volcano_program(version)
    crds = volcano_data / ("crds-1.8.2" if version == OLD else "crds")
    with Sandbox(crds=crds, queues=()) as sandbox, closing(Pair(sandbox, version)) as both:
        yield both


@pytest.fixture(scope="class")
def answers(pair):
    """The name of each case -> our outcome and Volcano's."""
    cases, found = loader.cases_for(pair.version), {}
    for scene in dict.fromkeys(case.scene for case in cases):
        pair.stage(scene)
        found |= {case.name: pair.ask(case.ask) for case in cases if case.scene is scene}
    if os.environ.get("DIFFERENTIAL_RECORD"):
        loader.save(pair.version, {name: theirs for name, (_, theirs) in found.items()})
    return found


def pytest_generate_tests(metafunc):
    if "difference" in metafunc.fixturenames:
        shown = {case.differs for case in loader.cases_for(metafunc.cls.version) if case.differs}
        metafunc.parametrize("difference", sorted(shown))


class Comparison:
    """One subclass a version, so that each has one sandbox."""

    def test_the_record_is_what_volcano_answers(self, pair, answers):
        recorded = {each.case.name: each.volcano for each in loader.load(pair.version)}
        assert [name for name, (_, theirs) in answers.items() if disagreement(recorded[name], theirs)] == []

    def test_the_named_cases_differ_only_as_listed(self, pair, answers):
        expected = {each.case.name: each.direction for each in loader.load(pair.version)}
        assert {name: both for name, both in answers.items() if disagreement(*both) != expected[name]} == {}

    def test_difference(self, pair, answers, difference):
        shown = [each for each in loader.load(pair.version) if each.case.differs == difference]
        assert shown
        assert [disagreement(*answers[each.case.name]) for each in shown] == [
            each.direction for each in shown
        ]

    def test_a_queue_can_be_deleted_as_part_of_a_collection(self, pair):
        pair.stage(FLAT)
        review = objects.review(None, FLAT.stored("Queue")["web"])
        review["request"]["name"] = ""
        verdicts = [
            server.review("/queues/validate", review)["allowed"] for server in (pair.ours, pair.theirs)
        ]
        assert verdicts == [True, False]

    def test_a_job_waits_for_a_queue_that_is_on_its_way(self, pair):
        pair.stage(FLAT, "--cache-wait=25s")
        ask = Ask("/jobs/validate", defaulted_job(queue="late"))
        with ThreadPoolExecutor() as pool:
            ours = pool.submit(outcome, pair.ours, ask)
            assert not outcome(pair.theirs, ask).allowed
            pair.store(stored_queue("late"))
            assert ours.result().allowed

    def test_generated_requests_differ_only_as_listed(self, pair):
        verdicts, listed, unlisted = Counter(), Counter(), []
        for scene, asks in rounds(SEED, pair.version, COUNT):
            # The added rules would hide Volcano's own from the comparison. The named cases have them.
            pair.stage(scene, *ONLY_VOLCANOS_RULES)
            for ask in asks:
                ours, theirs = pair.ask(ask)
                verdicts[ask.path, theirs.allowed] += 1
                if direction := disagreement(ours, theirs):
                    if reasons := explaining(ask, scene, pair.version, direction):
                        listed[reasons[0]] += 1
                    else:
                        why = ours.message or theirs.message
                        unlisted.append(f"{direction}: {why}\n{orjson.dumps(tuple(ask)).decode()}")
        print(f"\n{pair.version}, seed {SEED}: {COUNT} requests, {listed.total()} differ as listed")
        for path in PATHS_OF[pair.version]:
            print(f"{path}: it admitted {verdicts[path, True]} and refused {verdicts[path, False]}")
        print(dict(listed.most_common()))
        assert not unlisted, "\n\n".join(unlisted[:10])
        for path in (path for path in PATHS_OF[pair.version] if path.endswith("validate")):
            fewer, more = sorted([verdicts[path, True], verdicts[path, False]])
            assert fewer >= (fewer + more) // 10, f"the requests to {path} nearly all get one verdict"


class TestVolcano115(Comparison):
    version = NEW

    def test_the_schema_refuses_first_what_only_we_refuse(self, pair):
        cases = [
            case for case in loader.CASES if case.differs in ("negative-count", "task-name", "queue-weight")
        ]
        assert {pair.sandbox.api.create(case.ask.obj, dry_run=True).status for case in cases} == {422}


class TestVolcano18(Comparison):
    version = OLD
