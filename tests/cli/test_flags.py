import re
import subprocess

import orjson
import pytest

from admission.cli import main, serve
from admission.cli.parser import Parser
from admission.judge.catalog import RULES, modes_under
from admission.process.http.listener import Address
from admission.settings import Mode

TLS = ["--tls-cert-file", "tls.crt", "--tls-private-key-file=tls.key"]


def parsed(*arguments):
    parser = Parser("serve", None)
    serve.add_arguments(parser)
    return parser.parse([*TLS, *arguments])


def test_the_defaults_are_volcano_s():
    flags = parsed()
    options = serve.options_from(flags)
    assert (flags.kube_api_qps, flags.kube_api_burst, options.address) == (50, 100, Address("", 8443))
    assert (options.healthz_address, options.cache_wait, options.shutdown_grace) == (None, 0.5, 30)
    settings = options.settings
    assert (settings.scheduler_names, settings.max_queue_depth) == (("volcano",), 5)
    assert (settings.root_queue_protection, settings.queue_allocated_pods_check) == (True, False)


def test_go_s_spellings():
    options = serve.options_from(
        parsed(
            *(
                "--enable-healthz=true",
                "--enable-root-queue-protection=0",
                "--enable_queue_allocated_pods_check",
            ),
            *(
                "--scheduler-name=a",
                "--scheduler-name",
                "b",
                "--graceful-shutdown-time=1m30s",
                "-v=4",
                "-v",
                "2",
            ),
            *("--v=3", "--feature-gates=PriorityClass=false, SchedulingGatesQueueAdmission=true"),
            *("--rule", "queue-cycle=off", "--volcano-version=v1.8.2", "--logtostderr", "2>&1"),
        )
    )
    settings = options.settings
    assert (options.healthz_address, options.shutdown_grace) == (Address("", 11251), 90)
    assert (settings.root_queue_protection, settings.queue_allocated_pods_check) == (False, True)
    assert (settings.scheduler_names, settings.queue_allocation_gate) == (("a", "b"), True)
    assert (modes_under(settings)["queue-cycle"], modes_under(settings)["pod-group-exists"]) == (
        Mode.OFF,
        Mode.ENFORCE,
    )


@pytest.mark.parametrize("version", ["1.8.2", "1.15.1"])
def test_every_flag_of_volcano_s_is_known(volcano_program, version):
    usage = subprocess.run([volcano_program(version), "--help"], capture_output=True, text=True, check=False)
    theirs = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", usage.stdout + usage.stderr, re.M))
    assert len(theirs) > 25
    assert theirs <= {name.replace("_", "-") for name in vars(parsed())}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chekc"], 'there is no command "chekc"'),
        ([], "needs --tls-cert-file"),
        (["--prot=1"], "--prot=1"),
        (["--port=http"], '--port: "http" is not a port'),
        (["--cache-wait=500"], '"500" is not a duration such as 500ms'),
        (["--shadow", "false"], "false"),
        (["--enabled-admission=/job/mutate"], 'there is no path "/job/mutate"'),
        (["--rule=queue-cycel=off"], "did you mean queue-cycle?"),
        (["--rule=queue-cycle=on\x1b"], 'queue-cycle can be off or warn or enforce, not "on\\x1b"'),
        (["--volcano-version=1.7"], "from 1.8 on"),
        (["--kubernetes-version=33"], "such as 1.33"),
    ],
)
def test_a_bad_flag_is_one_line(capsys, arguments, cause):
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_rules_lists_each_rule_with_the_mode_that_the_flags_give(capsys):
    assert main(["rules", "--output=json", "--volcano-version=1.11", "--rule=queue-cycle=warn"]) == 0
    modes = {row["id"]: row["mode"] for row in orjson.loads(capsys.readouterr().out)}
    assert list(modes) == list(RULES)
    assert (modes["queue-cycle"], modes["pod-queue-open"]) == ("warn", "enforce")
    assert main(["rules"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]] == list(RULES)
