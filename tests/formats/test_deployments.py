from datetime import datetime, time

import openpyxl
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


@pytest.mark.parametrize(
    "text",
    [
        "Site,Latitude (decimal degrees),Longitude (decimal degrees)\nA,-35.25,-58.75",
        "Site code,GPS_Lat,GPS_Long\nA,-35.25,-58.75",
        "pointID,LAT,NS,LON,EW\nA,35.25,S,58.75,W",
        "name,LAT,,LON,\nA,35.25,s,58.75,w",
        "site,Lat (decimal degrees south),West longitude\nA,35.25,58.75",
        "site,Lat,Dir,Lon,Dir\nA,35.25,S,58.75,W",
        "site,Latitude (°S),Longitude (°W)\nA,35.25,58.75",
        'site,Lat/Long\nA,"-35.25, -58.75"',
        "Name,Anna\n\nsite,lat,lon\nA,-35.25,-58.75\nTotal,1,",
    ],
)
def test_argentina_stays_in_argentina(read, text):
    (deployment,) = read(text)
    assert (deployment.site, deployment.folder) == ("A", ("a",))
    assert deployment.position == (-35.25, -58.75)


@pytest.mark.parametrize(
    "text",
    [
        "site,dt.start,dt.end\nA,2024-05-01 10:00,2024-05-12 21:00",
        "site,start date,start time,end date,end time\nA,2024-05-01,10:00,2024-05-12,9 PM",
        "site,Deployment Date,Time deployed,Date retrieved\nA,1 May 2024,1000,12 May 2024 21:00",
        "site,start time,end time\nA,2024-05-01 10:00,2024-05-12 21:00",
        "site,start,end\nA,2024-05-01T10:00:00+02:00,2024-05-12T19:00:00Z",
        "site,Time zone (UTC),Start (UTC),End (UTC)\nA,+2,2024-05-01 08:00,2024-05-12 19:00",
    ],
)
def test_dates_are_local_times_under_many_headings(read, text):
    (deployment,) = read(text)
    assert deployment.start == datetime(2024, 5, 1, 10)
    assert deployment.end == datetime(2024, 5, 12, 21)


def test_a_workbook_may_have_a_date_and_a_time_in_two_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["site", "start date", "start time"])
    book.active.append(["A", datetime(2024, 5, 1), time(10, 30)])
    book.save(tmp_path / "a.xlsx")
    assert read_deployments(tmp_path / "a.xlsx")[0].start == datetime(2024, 5, 1, 10, 30)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("site,zone,easting,northing\nA,10,470000,5260000", "grid, under 'easting'"),
        ("site,Rechts,Hoch\nA,4470000,5260000", "ignore=Rechts,ignore=Hoch"),
        ("site,Grid ref\nA,TQ 123 456", "grid, under 'Grid ref'"),
        ("site,Year,Month,Day\nA,2024,5,1", "'Day' may hold it"),
        ("site,X,Y\nA,5.25,47.5", "'Y' may hold it"),
        ("site,Szélesség,Hosszúság\nA,47.51234,19.12345", "'Szélesség', 'Hosszúság' may hold"),
        ('site,Coordinates\nA,"47.5, 5.2"', "position=Coordinates"),
        ("site,lat,lon,Hemisphere\nA,35,58,SW", "'Hemisphere' may hold it"),
        ("site,Lat deg,Lat min,Lon deg,Lon min\nA,35,15,58,45", "'Lat min' may hold their min"),
        ("site,Aufbau\nA,01.05.2024", "start=Aufbau"),
        ("site,start,Uhrzeit\nA,2024-05-01,10:00", "start_time=Uhrzeit"),
        ("site,start time\nA,10:00", "no start date"),
        ("site,Clock\nA,UTC+2", "timezone=Clock"),
        ("Stelle,lat,lon\nA,1,2", "no 'site' column. Its headings are 'Stelle', 'lat', 'lon'"),
    ],
)
def test_a_column_that_may_hold_what_is_missing_is_named(read, text, cause):
    with pytest.raises(LabelError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("cell", "zone"), [("10", "None"), ("33U", "None"), ("North", "None"), ("-3", "UTC-03:00")]
)
def test_a_zone_is_a_time_zone_only_if_it_looks_like_one(read, cell, zone):
    (deployment,) = read(f"site,zone,easting,lat,lon\nA,{cell},470000,47.5,-123.4\n")
    assert str(deployment.zone) == zone


def test_no_fix_is_no_position(read):
    rows = read("site,lat,lon\nA,0,0\nB,-1,-1\n")
    assert [row.position for row in rows] == [None, None]
