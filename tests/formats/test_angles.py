import pytest

from wingbeat.formats.angles import parse_position, split_position


@pytest.mark.parametrize(
    "latitude",
    [
        *("-33.51", "\u221233,51", "33.51 S", "s33.51", "33.51° South", "-33.51 S", "-3.351E+01"),
        *("33°30'36\"S", "33°30\u201936\u201dS", "33º30\u00b436\u00b4\u00b4 S", "33 30 36 S"),
        *("S 33° 30.6", "33S 30.6'", "-33:30:36", "33-30-36S", "33d30m36s S", "-33 deg 30.6 min"),
    ],
)
def test_an_angle_is_read_in_any_marks(latitude):
    assert parse_position(latitude, "151°15'E") == pytest.approx((-33.51, 151.25))


def test_the_s_of_seconds_is_not_south():
    assert parse_position("33d30m36s", "-0 30") == pytest.approx((33.51, -0.5))


@pytest.mark.parametrize(
    ("latitude", "longitude", "cause"),
    [
        ("-33 N", "5", "could be N or S"),
        ("151 E", "33 S", "not a latitude"),
        ("45", "5 O", "not a longitude"),  # east in German, west in French
        ("33°75'", "5", "not a latitude"),
        ("33.30.36", "5", "not a latitude"),
        ("TQ 12 34", "5", "not a latitude"),
        ("5260000", "470000", "UTM"),
    ],
)
def test_a_doubtful_angle_is_named(latitude, longitude, cause):
    with pytest.raises(ValueError, match=cause):
        parse_position(latitude, longitude)


def test_only_two_pairs_are_no_position():
    assert parse_position("0.0", "0") is None
    assert parse_position("-1", "-1.0") is None
    assert parse_position("0", "32.5") == (0, 32.5)


@pytest.mark.parametrize(
    "cell", ["-33.5,151.25", "-33,5; 151,25", "(-33.5, 151.25)", "33° 30' S 151° 15' E"]
)
def test_one_cell_may_hold_both_angles(cell):
    assert parse_position(*split_position(cell)) == (-33.5, 151.25)
