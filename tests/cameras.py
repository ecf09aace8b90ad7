"""Camera traps' pictures and results. Each picture is one colour, by which it is known again."""

import base64
import csv
import io
import json
import re
from pathlib import Path

from PIL import ExifTags, Image

COLOURS = {
    "red": (250, 0, 0),
    "green": (0, 250, 0),
    "blue": (0, 0, 250),
    "white": (250, 250, 250),
    "black": (0, 0, 0),
}
SECRET = "serial-4711"
CATEGORIES = {"1": "animal", "2": "person", "3": "vehicle"}
SPECIES = {"0": "fox", "1": "badger", "2": "human", "3": "blank"}
FOX = "Vulpes vulpes_Red fox"


def write_picture(path, colour="red", taken=None, offset=None):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = SECRET
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 10.0, 52.0)}
    times = {ExifTags.Base.DateTimeOriginal: taken, ExifTags.Base.OffsetTimeOriginal: offset}
    exif[ExifTags.IFD.Exif] = {tag: text for tag, text in times.items() if text}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (64, 48), COLOURS[colour]).save(path, exif=exif, comment=SECRET)


def colour_of(jpeg):
    """Name a shown picture's colour. It must say nothing else."""
    image = Image.open(io.BytesIO(jpeg))
    assert not image.getexif()
    assert SECRET.encode() not in jpeg
    pixel = image.getpixel((5, 5))
    return next(
        name
        for name, colour in COLOURS.items()
        if all(abs(one - other) < 20 for one, other in zip(pixel, colour, strict=True))
    )


def colours_in(page):
    encoded = re.findall(r"data:image/jpeg;base64,([^\"]+)", Path(page).read_text("utf-8"))
    return {colour_of(base64.b64decode(text)) for text in encoded}


def box(category="1", conf=0.9, *classifications):
    return {"category": category, "conf": conf, "classifications": list(classifications)}


def image(file, taken, *boxes, colour="red", folder="pictures"):
    """Write a picture that was taken in May 2024, such as at "01 06:00:00", and give its entry."""
    write_picture(Path(folder, file), colour, taken and f"2024:05:{taken}")
    return {"file": file, "detections": list(boxes)}


def write_results(*images, path="pictures/results.json", **more):
    results = {
        "info": {"format_version": "1.4"},
        "detection_categories": CATEGORIES,
        "classification_categories": SPECIES,
        "images": images,
    }
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(results | more))
    return path


def media(name, time, colour="red", **cells):
    """Write a picture of the package, such as at "01T06:00:00", and give its row."""
    write_picture(f"package/media/{name}.jpg", colour)
    row = {"mediaID": name, "deploymentID": "d1", "timestamp": f"2024-05-{time}+02:00"}
    return row | {"filePath": f"media/{name}.jpg", "filePublic": "true"} | cells


def observation(event, time, name="Vulpes vulpes", **cells):
    """Give a row for an event of 9 s, or with a ``mediaID``, for one picture."""
    is_of_picture = "mediaID" in cells
    row = {
        "deploymentID": "d1",
        "mediaID": "",
        "eventID": event,
        "eventStart": f"2024-05-{time}+02:00",
        "eventEnd": f"2024-05-{time if is_of_picture else time[:-1] + '9'}+02:00",
        "observationLevel": "media" if is_of_picture else "event",
        "observationType": "animal",
        "cameraSetupType": "",
        "scientificName": name,
        "classificationMethod": "human",
        "classifiedBy": "Tester",
        "classificationProbability": "",
    }
    return row | cells


def write_package(media_rows, observations, /, **paths):
    deployment = {
        "deploymentID": "d1",
        "locationName": "Pond",
        "latitude": "51.18",
        "longitude": "5.65",
        "deploymentStart": "2024-05-01T00:00:00+02:00",
        "deploymentEnd": "2024-05-11T00:00:00+02:00",
    }
    tables = {"deployments": [deployment], "media": media_rows, "observations": observations}
    for name, rows in tables.items():
        with Path(f"package/{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    descriptor = {
        "title": "Pond cameras",
        "resources": [{"name": name, "path": paths.get(name, f"{name}.csv")} for name in tables],
        "licenses": [{"name": "CC-BY-4.0", "scope": "media"}],
        "taxonomic": [{"scientificName": "Vulpes vulpes", "vernacularNames": {"eng": "red fox"}}],
    }
    Path("package/datapackage.json").write_text(json.dumps(descriptor))
    return "package"
