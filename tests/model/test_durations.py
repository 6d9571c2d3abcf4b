"""Durations as they are read, shown and doubted."""

import pytest

from firstbell._model import durations


def test_nanoseconds_are_read_as_go_writes_them():
    assert durations.read("1500000000ns") == 1.5


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (0.0123, "12ms"),
        (1.26, "1.3s"),
        (9.44, "9.4s"),
        (10.4, "10s"),
        (35_999, "9h59m59s"),
        (36_005, "10h"),
        (100_000, "28h"),
    ],
)
def test_the_longer_a_time_the_rougher_it_is_said(seconds, said):
    assert durations.roughly(seconds) == said


@pytest.mark.parametrize(
    ("seconds", "limit"), [(0, 1), (5, 6), (9, 10), (9.5, 11), (10, 20), (99, 110), (600, 660)]
)
def test_a_margin_is_a_tenth_and_then_up_to_a_round_number(seconds, limit):
    assert durations.with_margin(seconds) == limit


def test_milliseconds_look_like_seconds_if_few_or_round_minutes():
    numbers = (30, 999, 1000, 1550, 1800, 3000, 3600, 3660)
    assert list(filter(durations.looks_like_seconds, numbers)) == [30, 999, 1800, 3600]


def test_a_calls_limit_may_be_whole_hours_up_to_a_day():
    numbers = (4000, 5000, 5500, 18_000, 60_000, 72_000, 86_400, 90_000)
    assert list(filter(durations.surely_milliseconds, numbers)) == [5000, 60_000, 90_000]
