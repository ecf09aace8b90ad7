import pytest

from benchmarks.reviewing import coverage
from wingbeat.survey.calibration import Band, calibrate, operating_point


def test_each_band_counts_by_its_size_and_not_by_its_sample():
    bands = [Band(0, 10_000, 1, 99), Band(0.5, 900, 5, 15), Band(0.9, 100, 20, 0)]
    point = operating_point(bands, 0.5)
    assert point.precision.value == pytest.approx((225 + 100) / 1000)
    assert point.recall.value == pytest.approx(325 / 425)
    assert point.precision.low < 0.25
    assert point.precision.high > 0.45


def test_intervals_hold_the_truth_about_as_often_as_they_say():
    shares = [share for by_figure in coverage(250).values() for share in by_figure.values()]
    assert shares
    assert all(0.9 < share < 0.995 for share in shares)


def test_the_advice_goes_from_not_enough_evidence_to_a_threshold():
    def result(yes, no):
        bands = [Band(0, 9000, 0, 30), Band(0.5, 500, 5, 5), Band(0.9, 500, yes, no)]
        return calibrate("owl", bands)

    assert result(0, 0).at(0.9).precision is None
    few = result(12, 0)
    assert "Not enough evidence" in few.advice
    assert result(12 + few.more_clips, 0).threshold == 0.9
    assert "No threshold" in result(20, 20).advice
