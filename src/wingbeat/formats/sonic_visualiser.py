"""Sonic Visualiser's layers: its own .svl files, and the CSV that it exports without a header."""

import re
from xml.parsers import expat

from wingbeat.core.errors import LabelError
from wingbeat.core.events import Annotation
from wingbeat.formats import label_table
from wingbeat.formats.label_sheet import BadRow, LabelSheet
from wingbeat.formats.numbers import check_span, parse_number
from wingbeat.formats.tables import Document, Table
from wingbeat.formats.text import tidy

_TIME = r"\d+\.\d{9}"  # no other program writes nine decimals
_NUMBER = r"-?[\d.e+-]+"
_HEADINGS_BY_FIRST_ROW = {
    rf"{_TIME},{_TIME},{_NUMBER},{_NUMBER}(,|$)": ["start", "end", "low", "high", "label"],
    rf"{_TIME},{_NUMBER},{_TIME}(,|$)": ["time", "value", "duration", "label"],
}


def read_export(document: Document) -> LabelSheet | None:
    """Read exported boxes or regions, as a labels table with the header that they lack."""
    first_row = document.text[:1000].splitlines()[0] if document.text else ""
    for pattern, headings in _HEADINGS_BY_FIRST_ROW.items():
        if re.match(pattern, first_row):
            sheet = label_table.read_rows(Table(document, ",", headings, first_row=0))
            sheet.is_from_editor = True
            return sheet
    return None


def read_layer(document: Document) -> LabelSheet | None:
    """Read an .svl file. Its times count samples, at the rate of each data set's model."""
    text = document.text.lstrip()
    if not (text.startswith("<") and re.search(r"<sv[ >]", text[:1000])):
        return None
    sheet = LabelSheet(is_from_editor=True)
    parser = expat.ParserCreate("utf-8")
    models: dict[str, dict[str, str]] = {}
    model: dict[str, str] = {}

    def start_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal model
        origin = f"{document.path}, line {parser.CurrentLineNumber}"
        if name == "model":
            models[attributes.get("dataset", "")] = attributes
        elif name == "dataset":
            model = models.get(attributes.get("id", ""), {})
        elif name == "point":
            try:
                sheet.annotations.append(_annotation(attributes, model, origin))
            except ValueError as error:
                sheet.bad_rows.append(BadRow(f"{origin}: {error}. Export the layer again."))

    def refuse_entities(*_: object) -> None:
        raise expat.ExpatError("it defines entities")

    parser.StartElementHandler = start_element
    parser.EntityDeclHandler = refuse_entities
    try:
        parser.Parse(text.encode(), True)
    except expat.ExpatError as error:
        message = f"{document.path} is damaged ({error}). Export the layer again."
        raise LabelError(message) from error
    return sheet


def _annotation(point: dict[str, str], model: dict[str, str], origin: str) -> Annotation:
    rate_hz = parse_number(model.get("sampleRate", "0"))
    if rate_hz <= 0:
        raise ValueError("its layer has no sample rate")
    first_sample = parse_number(point.get("frame", ""))
    start_s = first_sample / rate_hz
    end_s = (first_sample + parse_number(point.get("duration", "0"))) / rate_hz
    check_span(start_s, end_s)
    low_hz = high_hz = None
    if model.get("subtype") == "box":
        low_hz = parse_number(point.get("value", ""))
        high_hz = low_hz + parse_number(point.get("extent", ""))
    label = tidy(point.get("label", ""))
    return Annotation(start_s, end_s, label, None, low_hz, high_hz, origin=origin)
