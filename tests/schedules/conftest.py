import json
from contextlib import contextmanager
from dataclasses import replace

import boto3
import pytest

from tests.support.aws import REGION, mocked_aws
from tests.support.learning import client_of
from tests.support.rig import ENGINES, open_rig

GROUP = BUS = "tenure"
ON_SCHEDULER = {
    "schedule_group": GROUP,
    "schedule_role": "arn:aws:iam::123456789012:role/scheduler",
    "schedule_target": f"arn:aws:lambda:{REGION}:123456789012:function:schedule",
}


@contextmanager
def rig_with(engine, folder, **settings):
    """A rig with a `client` and the agent `analyst`."""

    def adapt(tenure):
        return replace(tenure, settings=replace(tenure.settings, **settings))

    with open_rig(engine, folder, adapt) as rig:
        rig.tenure.agents.put(rig.agent())
        rig.client = client_of(rig)
        if "schedule_group" in settings:
            boto3.client("scheduler").create_schedule_group(Name=GROUP)
        yield rig


@pytest.fixture(params=ENGINES)
def rig(request, tmp_path):
    settings = {} if request.param == "local" else ON_SCHEDULER
    with rig_with(request.param, tmp_path, **settings) as rig:
        yield rig


@pytest.fixture
def local_rig(tmp_path):
    with rig_with("local", tmp_path) as rig:
        yield rig


@pytest.fixture
def aws_rig(tmp_path):
    with rig_with("step_functions", tmp_path, **ON_SCHEDULER) as rig:
        yield rig


@pytest.fixture
def bus_rig(request, tmp_path):
    """`heard()` gives the events so far, as a rule on the bus delivered them to a queue."""
    engine = getattr(request, "param", "local")
    with mocked_aws(), rig_with(engine, tmp_path, event_bus=BUS) as rig:
        events, sqs = boto3.client("events"), boto3.client("sqs")
        events.create_event_bus(Name=BUS)
        url = sqs.create_queue(QueueName="news")["QueueUrl"]
        queue = {"Id": "queue", "Arn": f"arn:aws:sqs:{REGION}:123456789012:news"}
        events.put_rule(Name="all", EventBusName=BUS, EventPattern='{"source": ["tenure"]}')
        events.put_targets(Rule="all", EventBusName=BUS, Targets=[queue])
        seen = []

        def heard():
            reply = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, VisibilityTimeout=900)
            seen.extend(json.loads(message["Body"]) for message in reply.get("Messages", []))
            return seen

        rig.heard = heard
        yield rig
