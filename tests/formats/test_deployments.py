from datetime import datetime

import pytest

from wingbeat.core.errors import LabelError
from wingbeat.formats.deployments import read_deployments


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "deployments.csv").write_text(text, encoding="utf-8")
        return read_deployments(tmp_path / "deployments.csv")

    return read


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,95,5,UTC,2024-05-01", "not in degrees"),
        ("a,45,,UTC,2024-05-01", "only one of"),
        ("a,45,5,EST,2024-05-01", "not a time zone"),
        ("a,45,5,UTC,03/04/2024", "day or its month first"),
    ],
)
def test_a_doubtful_deployment_stops_with_its_line(read, row, cause):
    with pytest.raises(LabelError, match=f"line 2: .*{cause}"):
        read(f"site,lat,lon,tz,start\n{row}\n")


def test_a_deployment_without_an_end_may_say_9999(read):
    (deployment,) = read("site,start,end\nA,1 May 2024,9999-12-31\n")
    assert (deployment.start, deployment.end) == (datetime(2024, 5, 1), None)


@pytest.mark.parametrize("dates", ["03/04/2024,25/04/2024", "04/03/2024,04/25/2024"])
def test_one_date_settles_the_order_of_day_and_month(read, dates):
    (deployment,) = read(f"site,start,end\nA,{dates}\n")
    assert (deployment.start, deployment.end) == (datetime(2024, 4, 3), datetime(2024, 4, 26))


def test_degrees_may_have_minutes_seconds_and_a_hemisphere(read):
    (deployment,) = read("site;lat;lon\nA;33°30'36''S;W 70,25\n")
    assert deployment.position == pytest.approx((-33.51, -70.25))
