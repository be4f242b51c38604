"""What other people's checkers say of the templates and the state machines."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import node_package

STACKS = ("Default", "Full", "Theirs")


def test_cdk_nag_finds_only_the_fault_that_was_planted(assembly):
    report = json.loads((assembly / "validation-report.json").read_text())
    found = [
        each["ruleName"] for plugin in report["pluginReports"] for each in plugin["violations"]
    ]

    assert found == ["AwsSolutions-IAM5[Resource::arn:aws:s3:::unexplained/*]"]


def test_cfn_lint_finds_nothing(assembly):
    templates = [assembly / f"{stack}.template.json" for stack in STACKS]
    # W3005: the CDK repeats in DependsOn what a reference already implies.
    command = [Path(sys.executable).with_name("cfn-lint"), "-i", "W3005", "--", *templates]
    done = subprocess.run(command, capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("broken", [False, True])
def test_the_machines_are_valid_asl(default, tmp_path, broken):
    validator = node_package("asl-validator").parent / ".bin/asl-validator"
    machines = default.every("StepFunctions::StateMachine")
    assert len(machines) == 3
    for machine in machines:
        text = default.definition(machine)
        (file := tmp_path / "machine.json").write_text(
            text.replace('"Next": "', '"Next": "No ', int(broken))
        )
        done = subprocess.run([validator, "--json-path", file], capture_output=True, text=True)
        assert bool(done.returncode) == broken, done.stdout + done.stderr
