"""Detections as Darwin Core occurrences, for GBIF."""

import json
import re
import uuid
from datetime import datetime

from wingbeat.core.events import JudgedDetection, Status
from wingbeat.core.recording import Position
from wingbeat.formats.results import Row, round_score

COLUMNS = (
    "occurrenceID",
    "basisOfRecord",
    "scientificName",
    "vernacularName",
    "eventDate",
    "occurrenceStatus",
    "locality",
    "decimalLatitude",
    "decimalLongitude",
    "geodeticDatum",
    "coordinateUncertaintyInMeters",
    "individualCount",
    "identifiedBy",
    "identificationVerificationStatus",
    "samplingProtocol",
    "dynamicProperties",
)
_VERIFICATION = {
    Status.UNREVIEWED: "unverified",
    Status.CONFIRMED: "verified by a reviewer",
    Status.UNSURE: "unverified: a reviewer was unsure",
    Status.DISPUTED: "disputed: reviewers disagree",
    Status.REJECTED: "rejected by a reviewer",
}
_NOT_ANIMALS = re.compile(
    r"(?i)(human .*|power tools|engine|environmental|fireworks|gun|noise|siren|chainsaw|helicopter|"
    r"rain|wind|sea waves|crackling fire|crying baby|clock tick|person|vehicle)"
)
_TAXA = {"animal": "Animalia", "mosquito": "Culicidae", "dog": "Canis familiaris"}
_HEARING_RANGE_M = 100
_METRES_PER_DEGREE = 111_000


def taxon(name: str) -> str | None:
    """Give a class's name as a scientific one, or None if it is known to be no animal."""
    spaced = name.replace("_", " ")
    if _NOT_ANIMALS.fullmatch(spaced):
        return None
    return _TAXA.get(spaced.lower(), spaced[:1].upper() + spaced[1:])


def occurrence(
    detection: JudgedDetection,
    names: tuple[str, str],
    *,
    recording_key: str,
    time: datetime,
    site: str,
    position: Position | None,
    model: str,
    threshold: float | None,
    is_camera: bool = False,
) -> Row:
    """Give a detection's row, with the same id in every export.

    ``names`` are the scientific and the common one. ``model`` is "" for what a person found.
    """
    identity = f"{recording_key} {detection.start_s:.3f} {detection.label!r}"
    properties = {
        "score": round_score(detection.score),
        "threshold": threshold,
        "duration_s": round(detection.end_s - detection.start_s, 3),
    }
    return (
        uuid.uuid5(uuid.NAMESPACE_OID, identity).urn,
        "MachineObservation",
        *names,
        time.isoformat(timespec="seconds"),
        "present",
        site,
        *_coordinates(position),
        None,  # calls are not individuals
        f"Wingbeat, model {model}" if model else "a reviewer",
        _VERIFICATION[detection.status],
        "camera trap" if is_camera else "passive acoustic monitoring",
        json.dumps(properties),
    )


def _coordinates(position: Position | None) -> Row:
    """Give latitude, longitude, datum and uncertainty, which grows as a position loses decimals."""
    if position is None:
        return (None, None, None, None)
    decimals = max(len(f"{degrees:.6f}".rstrip("0").partition(".")[2]) for degrees in position)
    rounding_m = int(0.7 * _METRES_PER_DEGREE / 10**decimals)
    return (*position, "WGS84", _HEARING_RANGE_M + rounding_m)
