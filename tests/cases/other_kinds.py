"""Cases for CronJobs, JobFlows and HyperNodes, which Volcano 1.8 does not review."""

from tests.builders import cron_job, hyper_node, job_flow, labelled, regex
from tests.cases.model import NEW, Ask, Case
from tests.cases.scenes import FLAT


def case(name, obj, old=None, differs=""):
    kind = obj["kind"].lower()
    return Case(f"{kind}: {name}", Ask(f"/{kind}s/validate", obj, old), FLAT, (NEW,), differs)


_SCHEDULES = (
    *("*/15 9-17 ? jan,JUL mon-fri", "@daily", "@every 1h30m", "5/10 * * * *", "0 0 31 2 *", "1,,2 * * * *"),
    *("@reboot", "@every 1d", "0 0 * * 7", "0 0 0 * * *", "*/0 * * * *", "5-1 * * * *", "0 0 L * *"),
    "TZ=UTC 0 0 * * *",
)
_ZONES = ("Europe/Paris", "UTC", "Etc/GMT+5", "Local", "", "Mars/Olympus", "+02:00")
_PATTERNS = (
    *(
        r"^node-\d+$",
        r"(?i)gpu-[[:alnum:]]{2,4}",
        r"(?P<n>a)(?<m>b)",
        r"\Qa(b\E",
        r"\p{Greek}",
        r"\p{letter}",
    ),
    *("(", "a**", "a{1001}", "a{99999999999}", "(?=a)", r"(a)\1", r"a\Z", r"\C", "(?P<é>a)", r"\p{Nope}"),
)

CASES = [
    *(case(f"schedule {text}", cron_job(schedule=text)) for text in _SCHEDULES),
    *(case(f"time zone {name or 'empty'}", cron_job(timeZone=name)) for name in _ZONES),
    case("name too long for its Jobs' pods", cron_job("n" * 52), differs="cronjob-template"),
    case("name of 45 characters", cron_job("n" * 45)),
    case("name of 53 characters", cron_job("n" * 53)),
    case("a bad schedule by update", cron_job(schedule="never"), cron_job()),
    case(
        "a label beside an old fault",
        labelled(cron_job(schedule="x")),
        cron_job(schedule="x"),
        "unchanged-spec",
    ),
    case("a diamond", job_flow("a", "ba", "ca", "dbc")),
    case("no flow", job_flow()),
    case("a target named twice", job_flow("a", "baa")),
    case("a missing target", job_flow("ab")),
    case("a cycle", job_flow("ab", "ba")),
    case("a cycle by update", job_flow("aa"), job_flow("a")),
    case("two flows with one name", job_flow("a", "a")),
    case("an exact match", hyper_node({"exactMatch": {"name": "node-1"}})),
    case("no member", hyper_node()),
    *(case(f"pattern {text}", hyper_node(regex(text))) for text in _PATTERNS),
    case("a bad pattern by update", hyper_node(regex("[")), hyper_node(regex("a"))),
    case("a script of two words", hyper_node(regex(r"\p{Old_Italic}")), differs="script-of-several-words"),
    case("1,001 nested groups", hyper_node(regex("(" * 1001 + ")" * 1001)), differs="huge-pattern"),
]
