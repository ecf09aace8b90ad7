"""A run's verdicts.csv and thresholds.csv."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.core.verdicts import ANSWERS, Stratum, Verdict
from wingbeat.formats.numbers import check_span, parse_number
from wingbeat.formats.results import Row, replace_csv, unescape_formula
from wingbeat.formats.tables import read_table

_NEEDED_COLUMNS = (
    *("file", "start_s", "end_s", "label", "answer", "instead", "author", "time"),
    *("audit_model", "audit_band", "audit_band_size", "recording", "id"),
)
COLUMNS = (*_NEEDED_COLUMNS, "audit_population", "digest")
_THRESHOLD_COLUMNS = ("label", "threshold", "model")

Thresholds = dict[str, dict[str, float]]
"""By model and label, since scores mean something else in each model."""


def verdict_row(verdict: Verdict) -> Row:
    stratum = verdict.stratum
    audit = (stratum.model, stratum.low, stratum.size) if stratum else ("", "", "")
    return (
        *(verdict.file, verdict.start_s, verdict.end_s, verdict.label, verdict.answer),
        *(verdict.instead, verdict.author, verdict.time, *audit, verdict.recording, verdict.id),
        *(stratum.population if stratum else "", verdict.digest),
    )


def read_verdicts(path: Path) -> list[Verdict]:
    """Give every row, oldest first, however the table was sorted."""
    verdicts = []
    for origin, row in _rows(path, COLUMNS, _NEEDED_COLUMNS):
        try:
            verdicts.append(_verdict(row))
        except ValueError as error:
            raise LabelError(f"{origin}: {error}. Correct the row, or delete it.") from error
    return sorted(verdicts, key=lambda verdict: verdict.time)


def read_thresholds(path: Path) -> Thresholds:
    thresholds: Thresholds = {}
    for origin, row in _rows(path, _THRESHOLD_COLUMNS, _THRESHOLD_COLUMNS):
        try:
            threshold = parse_number(row["threshold"])
            if not 0 < threshold <= 1:
                raise ValueError(f"{row['threshold']} is not above 0 and up to 1")
        except ValueError as error:
            raise LabelError(f"{origin}: {error}. Correct the row.") from error
        thresholds.setdefault(row["model"], {})[row["label"]] = threshold
    return thresholds


def write_thresholds(path: Path, thresholds: Thresholds) -> None:
    with replace_csv(path, _THRESHOLD_COLUMNS) as rows:
        for model, by_label in thresholds.items():
            rows.write((label, threshold, model) for label, threshold in by_label.items())


def _rows(
    path: Path, columns: Sequence[str], needed: Sequence[str]
) -> Iterator[tuple[str, dict[str, str]]]:
    if not path.exists():
        return
    spellings = {name: (name.replace("_", ""),) for name in columns}
    table = read_table(path, lambda headings: all(spellings[n][0] in headings for n in needed))
    if table is None:
        raise LabelError(f"{path} lacks some of its columns: {', '.join(needed)}. Restore them.")
    indices = table.columns(spellings)
    for origin, cells in table.rows():
        yield origin, {name: unescape_formula(cells[index]) for name, index in indices.items()}


def _verdict(row: dict[str, str]) -> Verdict:
    answer = row["answer"].lower()
    if answer not in ANSWERS or not (row["id"] and row["recording"]):
        raise ValueError(f"it needs its recording, its id and one of: {', '.join(ANSWERS)}")
    start_s = parse_number(row["start_s"])
    end_s = parse_number(row["end_s"])
    check_span(start_s, end_s)
    return Verdict(
        id=row["id"],
        recording=row["recording"],
        file=row["file"],
        start_s=start_s,
        end_s=end_s,
        label=row["label"],
        answer=answer,
        author=row["author"],
        time=_in_utc(row["time"]),
        instead=row["instead"],
        stratum=_stratum(row) if row["audit_model"] else None,
        digest=row.get("digest", ""),
    )


def _in_utc(cell: str) -> str:
    """Verdicts are put in order by the text of their times, so all must be on one clock."""
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        return cell
    if moment.tzinfo is None or (not moment.utcoffset() and "T" in cell):
        return cell
    return moment.astimezone(UTC).isoformat()


def _stratum(row: dict[str, str]) -> Stratum:
    size = row["audit_band_size"].removesuffix(".0")
    if not size.isdecimal():
        raise ValueError(f"its band size, {size}, must be in plain digits")
    low = parse_number(row["audit_band"])
    return Stratum(row["audit_model"], low, int(size), row.get("audit_population", ""))
