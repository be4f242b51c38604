"""On AWS. moto stores schedules and never fires them, so the tests deliver their input."""

import json
from unittest.mock import patch

import boto3

from tenure.errors import Unavailable
from tenure.schedules.scheduler_alarms import SchedulerAlarms
from tests.support.step_functions import invoke


def weekly(rig):
    return rig.client.schedules.create(
        "watch", cron="0 9 * * 1", timezone="Asia/Tokyo", agent="analyst", message="Watch."
    )


def alarms():
    scheduler = boto3.client("scheduler")
    listed = scheduler.list_schedules(GroupName="tenure")["Schedules"]
    return [scheduler.get_schedule(GroupName="tenure", Name=each["Name"]) for each in listed]


def ring(alarm):
    invoke("schedule", json.loads(alarm["Target"]["Input"]))


def down(method):
    return patch.object(SchedulerAlarms, method, side_effect=Unavailable("Scheduler is down."))


def test_each_delivery_runs_once_and_sets_the_alarm_for_the_next_time(aws_rig):
    created = weekly(aws_rig)
    [alarm] = alarms()
    assert f"{created.next_run:%a %H:%M}" == "Mon 00:00" and created.warnings == []
    assert alarm["ScheduleExpression"] == f"at({created.next_run:%Y-%m-%d}T00:00:00)"
    assert alarm["ScheduleExpressionTimezone"] == "UTC"
    assert alarm["ActionAfterCompletion"] == "DELETE"

    for _ in range(3):
        ring(alarm)
    [run] = aws_rig.client.schedules.runs("watch").items
    assert aws_rig.settled(aws_rig.sessions.get(run.session)).status == "completed"
    following = aws_rig.client.schedules.get("watch").next_run
    assert (following - created.next_run).days == 7
    assert f"at({following:%Y-%m-%d}T00:00:00)" in [each["ScheduleExpression"] for each in alarms()]


def test_pausing_resuming_and_deleting_reach_scheduler(aws_rig):
    weekly(aws_rig)
    schedules, left = aws_rig.client.schedules, []
    for change in (schedules.pause, schedules.resume, schedules.resume, schedules.delete):
        change("watch")
        left.append(len(alarms()))
    assert left == [0, 1, 1, 0]


def test_the_sweep_sets_an_alarm_that_scheduler_refused(aws_rig):
    with down("set"):
        assert "Scheduler" in weekly(aws_rig).warnings[0]
    assert alarms() == []

    aws_rig.tenure.sweep()
    schedule = aws_rig.client.schedules.get("watch")
    assert (len(alarms()), schedule.warnings, schedule.last_run) == (1, [], None)


def test_an_alarm_that_could_not_be_cleared_starts_nothing(aws_rig):
    weekly(aws_rig)
    [alarm] = alarms()
    with down("clear"):
        aws_rig.client.schedules.pause("watch")
        ring(alarm)
        aws_rig.client.schedules.delete("watch")
        ring(alarm)
    weekly(aws_rig)
    ring(alarm)
    assert aws_rig.client.sessions.list().items == []
