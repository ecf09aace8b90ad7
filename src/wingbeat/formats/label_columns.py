"""Which column of a labels table holds what."""

import re
from collections.abc import Set
from itertools import pairwise

from wingbeat.formats.columns import IGNORE, Columns
from wingbeat.formats.headings import Meaning, heading_words
from wingbeat.formats.numbers import parse_number


def _in_seconds(names: str) -> str:
    units = ("s", "", "sec", "secs", "seconds", "inseconds", "mmss", "hhmmss", "minsec")
    return " ".join(name + unit for name in names.split() for unit in units)


def _in_hertz(names: str) -> str:
    units = ("freq", "freqhz", "frequency", "frequencyhz", "hz", "", "f")
    return " ".join(name + unit for name in names.split() for unit in units)


_EVENT = "call song event sound signal vocalization vocalisation annotation label box selection"
_TIME_FILLERS = f"{_EVENT} segment detection syllable file relative rel t at"
FILE = Meaning(
    "file filename filepath path audiofile soundfile soundfiles recording wavfile audio audiopath "
    "audiofilename recordingname infile wav fname clip",
    fillers="audio sound wav name source",
    cell_hint=r"(?i).+\.(wav|flac|mp3|ogg|m4a|aiff?|w4v|opus)",
)
MEANINGS = {
    "file": FILE,
    "label": Meaning(
        "label species class annotation commonname scientificname labels speciesname speciescode "
        "classname category taxon tag manualid eventlabel primarylabel",
        fillers="name",
    ),
    "start": Meaning(
        _in_seconds("start starttime begin begintime onset from")
        + " onsettime startoffset tstart tmin mint mintime xmin t0",
        _TIME_FILLERS,
        is_scaled=True,
    ),
    "end": Meaning(
        _in_seconds("end endtime stop stoptime to")
        + " finish endoffset tend tstop tmax maxt maxtime xmax",
        _TIME_FILLERS,
        is_scaled=True,
    ),
    "duration": Meaning(_in_seconds("duration length") + " dur deltatime", _EVENT, is_scaled=True),
    "offset": Meaning("offset offsettime", _TIME_FILLERS, is_scaled=True),
    "time": Meaning("time", is_scaled=True),
    "low": Meaning(_in_hertz("low min lower") + " fmin extentstart", _EVENT, is_scaled=True),
    "high": Meaning(_in_hertz("high max upper") + " fmax extentend", _EVENT, is_scaled=True),
    "group": Meaning("group"),
    "fold": Meaning("fold"),
}

_TIME_WORDS = (
    r"(start|begin|onset|offset)\w*|end|ende|stop|t|from|to|debut|fin|inicio|inizio|anfang|"
    r"von|bis|position|pos|interval|span|cent(re|er)|midpoint|elapsed"
)
_TIME_OR_LENGTH_WORDS = r"\w*time\w*|s|secs?|seconds?|ms|zeit|temps|tiempo"
_LENGTH_WORDS = r"duration|dur|length|len"
_OTHER_MEASURES = (
    rf"{_LENGTH_WORDS}|lat\w*|lon\w*|lng|rating|quality|score|confidence|rate|size|temp\w*|snr|"
    r"elev\w*|alt\w*|year|channels?|k?hz|freq\w*"
)
_NUMBER_OR_CLOCK = r"[\d:.,]+ ?s?"
_TIME_OF_DAY = re.compile(r"(?i).*\d[-/]\d.*|\d\d?:\d\d(:\d\d)?( ?[ap]m)?|\d{4}|\d{6}|\D*")


def is_header(found: Set[str]) -> bool:
    has_start = bool({"start", "time", "offset"} & found)
    has_times = ("start" in found and bool({"end", "offset"} & found)) or (
        has_start and "duration" in found
    )
    return "label" in found and ("file" in found or has_times)


def settle_columns(columns: Columns) -> None:
    """Decide what gives the times, and stop where timed labels could become whole-file ones."""
    indices = columns.indices
    for edge in ("low", "high"):
        if {"s", "sec", "seconds", "ms"} & set(heading_words(columns.title(edge))):
            del indices[edge]  # such as "Min (s)"
    _settle_offset_and_time(columns)
    if "end" in indices or "start" not in indices:  # it may be the recording's own length
        indices.pop("duration", None)
    has_end = "end" in indices or "duration" in indices
    if ("start" in indices) != has_end:
        missing = "start" if has_end else "end"
        raise columns.error(
            "seems to have times, but not both a start and an end",
            f'Name those columns start_s and end_s, or add --columns "{missing}=HEADING".',
        )
    if "start" not in indices and (doubtful := _possible_times(columns)):
        titles = [columns.table.titles[index] for index in doubtful]
        raise columns.error(
            f"may have times under {', '.join(map(repr, titles))}, which cannot be used as it is",
            'Give seconds under start_s and end_s, or add --columns "start=HEADING,end=HEADING". '
            f'If each label is for a whole file, add --columns "{IGNORE}={titles[0]}".',
        )


def _settle_offset_and_time(columns: Columns) -> None:
    indices = columns.indices
    offset = indices.pop("offset", None)
    time = indices.pop("time", None)
    has_end = "end" in indices or "duration" in indices
    if "start" in indices:
        if offset is not None and "end" not in indices and not columns.is_chosen("duration"):
            _take_offset_as_end(columns, offset)
    elif offset is not None and has_end:
        indices["start"] = offset
    elif time is not None and ("file" not in indices or time in columns.chosen):
        indices["start"] = time  # as Sonic Visualiser names it; beside files it is the time of day


def _take_offset_as_end(columns: Columns, offset: int) -> None:
    """Beside an onset, an offset is the end. Beside a start and a duration it may be the start."""
    title = columns.table.titles[offset]
    is_onset = "onset" in heading_words(columns.title("start"))
    if "file" not in heading_words(title) and (is_onset or "duration" not in columns.indices):
        columns.indices["end"] = offset
    elif not columns.is_chosen("start"):
        raise columns.error(
            f"could have its labels start at {columns.title('start')!r} or at {title!r}",
            'Add --columns "start=HEADING".',
        )


def _possible_times(columns: Columns) -> list[int]:
    """Give the ignored columns that seem to say where in its file a label lies."""
    doubtful = {
        index
        for index in columns.unexplained(_TIME_WORDS)
        if any(re.search(r"\d", cell) for cell in columns.sample(index))
    }
    lengths = columns.unexplained(_LENGTH_WORDS)
    for index in columns.unexplained(_TIME_OR_LENGTH_WORDS):
        is_time_of_day = _is_time_of_day(columns, index)
        if (index not in lengths and not is_time_of_day) or _varies(columns, index, ["file"]):
            doubtful.add(index)
    # Under any heading, numbers that tell one file's like labels apart are likely to be times.
    counters = columns.unexplained("id|no|nr|number|index|row|unnamed|count|selection")
    for index in columns.unexplained("", _NUMBER_OR_CLOCK):
        is_named = bool(columns.table.titles[index]) and index not in counters
        if is_named and _varies(columns, index, ["file", "label"]):
            doubtful.add(index)
    return sorted(doubtful.union(_rising_pair(columns)))


def _is_time_of_day(columns: Columns, index: int) -> bool:
    cells = columns.sample(index)
    is_in_file = {"file", "relative", "rel"} & set(heading_words(columns.table.titles[index]))
    is_all_early = all(re.match("0?0:", cell) for cell in cells)  # 00:05 may be five seconds
    return all(map(_TIME_OF_DAY.fullmatch, cells)) and not (is_in_file or is_all_early)


def _rising_pair(columns: Columns) -> tuple[int, ...]:
    """Find two neighbouring columns of decimals, of which the second is always the greater."""
    measures = columns.unexplained(_OTHER_MEASURES)
    numeric = [i for i in columns.unexplained("", r"\d+([.,]\d+)?") if i not in measures]
    for first, second in pairwise(numeric):
        rows = list(zip(columns.sample(first), columns.sample(second), strict=False))
        has_decimals = not all(start.isdecimal() for start, _ in rows)
        is_rising = all(parse_number(start) < parse_number(end) for start, end in rows)
        if second == first + 1 and has_decimals and is_rising:
            return first, second
    return ()


def _varies(columns: Columns, index: int, within: list[str]) -> bool:
    """Tell whether a column differs between rows that agree in other columns."""
    key_indices = [columns.indices[meaning] for meaning in within if meaning in columns.indices]
    first_cells: dict[tuple[str, ...], str] = {}
    for _, cells in columns.table.rows():
        key = tuple(cells[key_index] for key_index in key_indices)
        if first_cells.setdefault(key, cells[index]) != cells[index]:
            return True
    return False
