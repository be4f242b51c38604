from datetime import UTC, datetime
from itertools import islice

import pytest

from tenure.errors import InvalidInput
from tenure.schedules.timing import MAX_MISSED, read_timing

WEDNESDAY = datetime(2026, 3, 4, 12, 0, tzinfo=UTC)


def times(cron=None, rate=None, zone="UTC", after=WEDNESDAY, count=3):
    timing = read_timing(cron, rate, zone, after)
    return [f"{time:%a %m-%d %H:%M}" for time in islice(timing.times_after(after), count)]


@pytest.mark.parametrize(
    ("line", "same"),
    [
        ("0 9 * * 1", "cron(0 9 ? * 2 *)"),
        ("0 9 * * 1", " 0  9 ? * mon "),
        ("0 9 * * 0", "cron(0 9 ? * 1 *)"),
        ("0 9 * * 0", "0 9 * * 7"),
        ("0 9 * * 6", "cron(0 9 ? * L *)"),
        ("0 9 * * 1-5", "cron(0 9 ? * MON-FRI *)"),
        ("0 9 * * 1,3,5", "cron(0 9 ? * 2/2 *)"),
        ("0 9 * * 5,6,0", "0 9 * * FRI-SUN"),
        ("0 9 * * 5,6,0,1", "cron(0 9 ? * FRI-MON *)"),
        ("0 9 * * 6,0", "cron(0 9 ? * SAT-SUN *)"),
        ("0 9 * * TUE#2", "cron(0 9 ? * 3#2 *)"),
        ("0 9 * * 5L", "cron(0 9 ? * 6L *)"),
        ("*/15 * * * *", "cron(0/15 * * * ? *)"),
        ("0 0 * * *", "@daily"),
    ],
)
def test_each_spelling_of_a_line_means_the_same_times(line, same):
    assert times(same, count=20) == times(line, count=20)


def test_one_is_monday_and_two_day_fields_mean_either():
    assert times("0 9 * * 1", count=1) == ["Mon 03-09 09:00"]
    assert times("0 9 10 * MON") == ["Mon 03-09 09:00", "Tue 03-10 09:00", "Mon 03-16 09:00"]


def test_a_line_keeps_its_local_hour_across_daylight_saving():
    expected = ["Mon 03-23 09:00", "Mon 03-30 08:00"]
    assert times("0 9 * * MON", zone="europe/london", count=4)[2:] == expected


def test_a_time_that_spring_skips_runs_when_the_gap_ends():
    assert times("30 2 8 3 *", zone="America/New_York", count=1) == ["Sun 03-08 07:00"]


@pytest.mark.parametrize("hour", [5, 6])
def test_a_time_that_autumn_repeats_runs_once(hour):
    after = datetime(2026, 11, 1, hour, 15, tzinfo=UTC)
    found = times("30 1 * * *", zone="America/New_York", after=after)
    assert [time for time in found if "11-01" in time] == ["Sun 11-01 05:30"][: 6 - hour]


@pytest.mark.parametrize("rate", ["90m", "90 Minutes", "rate(90 minutes)"])
def test_a_rate_counts_from_its_creation(rate):
    assert times(rate=rate, count=2) == ["Wed 03-04 13:30", "Wed 03-04 15:00"]


def test_counting_years_of_missed_minutes_is_bounded():
    timing = read_timing("* * * * *", None, "UTC", WEDNESDAY)
    assert timing.missed(WEDNESDAY, WEDNESDAY.replace(year=2040)) == MAX_MISSED


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"cron": "61 9 * * *"}, "minute field is '61', and it takes 0-59"),
        ({"cron": "0 24 * * *"}, "hour field is '24'"),
        ({"cron": "0 9 0 * *"}, "day-of-month field is '0'"),
        ({"cron": "0 9 * 13 *"}, "month field is '13'"),
        ({"cron": "0 9 * * FUNDAY"}, "day-of-week field is 'FUNDAY'"),
        ({"cron": "*/90 * * * *"}, "step in the minute field.*use a rate"),
        ({"cron": "0 9 30 2 *"}, "never run"),
        ({"cron": "0 9 * *"}, "needs 5 fields.*has 4"),
        ({"cron": ""}, "needs 5 fields"),
        ({"cron": "0 9 ? * MON *"}, "inside cron"),
        ({"cron": "cron(0 9 ? * 0 *)"}, "day-of-week field takes 1-7"),
        ({"cron": "cron(0 9 1 * MON *)"}, "must be \\?"),
        ({"cron": "cron(0 9 * * ? 2030)"}, "year field"),
        ({"rate": "30s"}, "whole number of minutes"),
        ({"rate": "0 hours"}, "from 1 minute"),
        ({"rate": "999999999 weeks"}, "3,660 days"),
        ({"rate": "1h", "cron": "@daily"}, "needs one of"),
        ({}, "needs one of"),
        ({"rate": "1h", "zone": "Berlin"}, "timezone 'Berlin'.*Europe/Berlin"),
        ({"rate": "1h", "zone": "Europe/Londn"}, "Did you mean `Europe/London`"),
        ({"rate": "1h", "zone": "Europe"}, "IANA"),
    ],
)
def test_a_mistake_is_named(given, words):
    with pytest.raises(InvalidInput, match=words):
        times(**given)
