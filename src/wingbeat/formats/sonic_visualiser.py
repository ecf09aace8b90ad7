"""Sonic Visualiser's layers: its own .svl files, and the CSV that it exports without a header."""

import re
from pathlib import Path
from xml.parsers import expat

from wingbeat.core.errors import LabelError
from wingbeat.core.events import Annotation
from wingbeat.formats.text import BadRow, LabelSheet, check_span, parse_number, tidy

# Times always have nine decimals, which no other program's do.
_TIME, _NUMBER = r"\d+\.\d{9}", r"-?[\d.e+-]+"
_HEADERS = {
    rf"{_TIME},{_TIME},{_NUMBER},{_NUMBER}(,|$)": "start,end,low,high,label",
    rf"{_TIME},{_NUMBER},{_TIME}(,|$)": "time,value,duration,label",
}


def is_layer(text: str) -> bool:
    return text.lstrip().startswith("<") and bool(re.search(r"<sv[ >]", text[:1000]))


def missing_header(text: str) -> str | None:
    """The header that an export of boxes or of regions lacks."""
    first = text[:1000].splitlines()[0] if text else ""
    return next((header for row, header in _HEADERS.items() if re.match(row, first)), None)


def read(path: Path, text: str) -> LabelSheet:
    """Times are counts of samples, at the rate of the model that owns each data set."""
    sheet, parser = LabelSheet(), expat.ParserCreate("utf-8")
    models: dict[str, dict[str, str]] = {}
    model: dict[str, str] = {}

    def start(name: str, values: dict[str, str]) -> None:
        nonlocal model
        origin = f"{path}, line {parser.CurrentLineNumber}"
        if name == "model":
            models[values.get("dataset", "")] = values
        elif name == "dataset":
            model = models.get(values.get("id", ""), {})
        elif name == "point":
            try:
                sheet.annotations.append(_annotation(values, model, origin))
            except ValueError as error:
                sheet.bad_rows.append(BadRow(f"{origin}: {error}. Export the layer again."))

    def refuse_entities(*_: object) -> None:
        raise expat.ExpatError("it defines entities")

    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse_entities
    try:
        parser.Parse(text.lstrip().encode(), True)
    except expat.ExpatError as error:
        raise LabelError(f"{path} is damaged ({error}). Export the layer again.") from error
    return sheet


def _annotation(point: dict[str, str], model: dict[str, str], origin: str) -> Annotation:
    if (rate_hz := parse_number(model.get("sampleRate", "0"))) <= 0:
        raise ValueError("its layer has no sample rate")
    first = parse_number(point.get("frame", ""))
    start_s, end_s = first / rate_hz, (first + parse_number(point.get("duration", "0"))) / rate_hz
    check_span(start_s, end_s)
    low_hz = high_hz = None
    if model.get("subtype") == "box":
        low_hz = parse_number(point.get("value", ""))
        high_hz = low_hz + parse_number(point.get("extent", ""))
    label = tidy(point.get("label", ""))
    return Annotation(start_s, end_s, label, None, low_hz, high_hz, origin=origin)
