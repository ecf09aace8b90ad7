from wingbeat.formats.verdict_table import COLUMNS, read_verdicts


def test_verdicts_are_in_order_of_time_whatever_their_offsets(tmp_path):
    (tmp_path / "verdicts.csv").write_text(
        f"{','.join(COLUMNS)}\n"
        "a.wav,0,3,wren,no,,,2024-05-01T10:00:00+00:00,,,,key,later\n"
        "a.wav,0,3,wren,yes,,,2024-05-01 14:30:00+05:30,,,,key,earlier\n"
    )
    assert [row.id for row in read_verdicts(tmp_path / "verdicts.csv")] == ["earlier", "later"]
