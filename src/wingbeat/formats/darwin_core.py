"""Detections as Darwin Core occurrences, for GBIF."""

import json
import re
import uuid
from datetime import datetime

from wingbeat.core.events import Detection
from wingbeat.core.recording import Position
from wingbeat.formats.results import Row

COLUMNS = (
    *("occurrenceID", "basisOfRecord", "scientificName", "vernacularName", "eventDate"),
    *("occurrenceStatus", "locality", "decimalLatitude", "decimalLongitude", "geodeticDatum"),
    *("coordinateUncertaintyInMeters", "individualCount", "identifiedBy"),
    *("identificationVerificationStatus", "samplingProtocol", "dynamicProperties"),
)
_NOT_ANIMALS = re.compile(
    r"(?i)(human .*|power tools|engine|environmental|fireworks|gun|noise|siren|chainsaw|helicopter|"
    r"rain|wind|sea waves|crackling fire|crying baby|clock tick)"
)
_TAXA = {"mosquito": "Culicidae", "dog": "Canis familiaris"}
_HEARING_M, _METRES_A_DEGREE = 100, 111_000


def taxon(name: str) -> str | None:
    """A class's name as a scientific one, or None if it is known to be no animal."""
    plain = name.replace("_", " ")
    return (
        None
        if _NOT_ANIMALS.fullmatch(plain)
        else _TAXA.get(plain.lower(), plain[:1].upper() + plain[1:])
    )


def occurrence(
    found: Detection,
    names: tuple[str, str],
    *,
    recording_key: str,
    time: datetime,
    site: str,
    position: Position | None,
    model: str,
    threshold: float,
    is_confirmed: bool,
) -> Row:
    """The same detection has the same id in every export. Calls are not individuals."""
    identity = uuid.uuid5(
        uuid.NAMESPACE_OID, f"{recording_key} {found.start_s:.3f} {found.label!r}"
    )
    place = (*position, "WGS84", _uncertainty_m(position)) if position else (None,) * 4
    facts = {
        "score": round(found.score, 4),
        "threshold": threshold,
        "duration_s": round(found.end_s - found.start_s, 3),
    }
    return (
        *(f"urn:uuid:{identity}", "MachineObservation", *names, time.isoformat(timespec="seconds")),
        *("present", site, *place, None, f"Wingbeat, model {model}"),
        *(
            "verified by a reviewer" if is_confirmed else "unverified",
            "passive acoustic monitoring",
        ),
        json.dumps(facts),
    )


def _uncertainty_m(position: Position) -> int:
    """How far the animal may have been, and how coarsely the position was written."""
    decimals = max(len(f"{own:.6f}".rstrip("0").partition(".")[2]) for own in position)
    return _HEARING_M + int(0.7 * _METRES_A_DEGREE / 10**decimals)
