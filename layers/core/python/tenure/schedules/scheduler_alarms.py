"""Alarms on EventBridge Scheduler: a one-time schedule for each, which deletes itself.

Scheduler's own cron differs from cron's in its weekdays, its day fields and its daylight saving.
Given only moments it cannot disagree, and nothing left there by a fault outlasts one ring.
"""

from contextlib import suppress
from datetime import UTC
from functools import cached_property
from typing import Any

from tenure.schedules.alarms import Alarm
from tenure.storage.aws import aws_errors, make_client

_SUBJECT = "EventBridge Scheduler"


class SchedulerAlarms:
    def __init__(self, group: str, role: str, target: str) -> None:
        self._group = group
        self._target = {"Arn": target, "RoleArn": role}

    def set(self, alarm: Alarm) -> None:
        with aws_errors(_SUBJECT), suppress(self._client.exceptions.ConflictException):
            self._client.create_schedule(
                GroupName=self._group,
                Name=_name(alarm),
                Description=f"The next run of the Tenure schedule {alarm.schedule}",
                ScheduleExpression=f"at({alarm.at.astimezone(UTC):%Y-%m-%dT%H:%M:%S})",
                ScheduleExpressionTimezone="UTC",
                FlexibleTimeWindow={"Mode": "OFF"},
                ActionAfterCompletion="DELETE",
                Target={**self._target, "Input": alarm.model_dump_json()},
            )

    def clear(self, alarm: Alarm) -> None:
        with aws_errors(_SUBJECT), suppress(self._client.exceptions.ResourceNotFoundException):
            self._client.delete_schedule(GroupName=self._group, Name=_name(alarm))

    @cached_property
    def _client(self) -> Any:
        return make_client("scheduler")


def _name(alarm: Alarm) -> str:
    return f"{alarm.id}-{alarm.at.astimezone(UTC):%Y%m%dT%H%M%SZ}"
