from datetime import UTC, datetime

import pytest

from wingbeat.audio.file_names import from_name
from wingbeat.audio.provenance import Provenance


@pytest.mark.parametrize(
    "name", ["wren 12", "XC12345678", "20241345_990000", "DEADBEEF", "take_123456789012345"]
)
def test_no_time_is_invented(name):
    assert from_name(name).start is None


def test_the_text_that_stored_digests_are_made_from_never_changes():
    provenance = Provenance(datetime(2024, 5, 1, 5, 30, tzinfo=UTC), "S4A00007", (47.5, -5.25))
    assert repr(provenance) == (
        "Provenance(start=datetime.datetime(2024, 5, 1, 5, 30, tzinfo=datetime.timezone.utc), "
        "device_id='S4A00007', position=(47.5, -5.25), clock_unset=False)"
    )
