"""The statistics behind calibration, detection histories and activity."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from benchmarks.reviewing import coverage
from wingbeat import Detection
from wingbeat.survey.activity import rates_by, sun_times
from wingbeat.survey.calibration import Band, calibrate, operating
from wingbeat.survey.tally import SiteTally, detection_history

OWL = [Detection(1, 2, "owl", 0.9)]


def test_each_band_counts_by_its_size_and_not_by_its_sample():
    bands = [Band(0, 10_000, 1, 99), Band(0.5, 900, 5, 15), Band(0.9, 100, 20, 0)]
    point = operating(bands, 0.5)
    assert point.precision.value == pytest.approx((225 + 100) / 1000)
    assert point.recall.value == pytest.approx(325 / 425)
    assert point.precision.low < 0.25 and point.precision.high > 0.45


def test_intervals_hold_the_truth_about_as_often_as_they_say():
    assert all(0.9 < share < 0.995 for own in coverage(250).values() for share in own.values())


def test_the_advice_goes_from_not_enough_evidence_to_a_threshold():
    def result(yes, no):
        return calibrate(
            "owl", [Band(0, 9000, 0, 30), Band(0.5, 500, 5, 5), Band(0.9, 500, yes, no)]
        )

    assert result(0, 0).at(0.9).precision is None
    assert "Not enough evidence" in (few := result(12, 0)).advice
    assert result(12 + few.more_clips, 0).threshold == 0.9
    assert "No threshold" in result(20, 20).advice


def test_a_day_without_enough_audio_is_never_an_absence():
    site, start = SiteTally(), datetime(2024, 5, 1, 22, tzinfo=UTC)
    for day, recorded_s, found in (
        (0, 600, OWL),
        (1, 600, []),
        (3, 200, []),
        (4, 0, []),
        (5, 600, []),
    ):
        site.add(start + timedelta(days=day), None, 600, recorded_s, found)
    site.add(None, None, 600, 600, OWL)
    assert detection_history({"a": site}, "owl").detected["a"] == [1, 0, None, None, None, 0]
    assert detection_history({"a": site}, "owl", days=3).detected["a"] == [1, 0]


def test_a_night_is_one_occasion_from_noon_to_noon():
    site = SiteTally()
    site.add(datetime(2024, 5, 1, 23), None, 7200, 7200, [Detection(4000, 4001, "owl", 1)])
    by_day, by_night = (detection_history({"a": site}, "owl", day_starts_hour=h) for h in (0, 12))
    assert (by_day.detected["a"], by_day.effort_h["a"]) == ([0, 1], [1, 1])
    assert (by_night.detected["a"], by_night.starts) == ([1], [datetime(2024, 5, 1, 12)])


def test_activity_is_for_each_recorded_hour_on_the_local_clock():
    site, paris = SiteTally(), ZoneInfo("Europe/Paris")
    site.add(
        datetime(2024, 3, 31, 1, 30, tzinfo=paris),
        (48.85, 2.35),
        3600,
        3600,
        [Detection(2000, 2001, "owl", 1)],
    )
    rates = rates_by([site], lambda hour: hour % 24)
    assert rates.recorded_h == {1: 0.5, 3: 0.5}  # there is no two o'clock that night
    assert rates.an_hour("owl", 3) == 2
    sun = sun_times([site])
    assert (sun.rise_h[1], sun.set_h[1]) == pytest.approx((7.5, 20.35), abs=0.1)
