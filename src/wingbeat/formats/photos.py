"""A camera trap's pictures: when each was taken, and a copy that tells nothing else."""

import io
import warnings
from datetime import datetime
from pathlib import Path

from wingbeat.audio.provenance import parse_offset

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp")

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_JPEG_QUALITY = 82


def is_photo(path: Path) -> bool:
    try:
        return path.suffix.lower() in SUFFIXES and path.is_file()
    except OSError:
        return False


def parse_camera_time(text: str) -> datetime | None:
    """Read a time as EXIF or ISO 8601 writes it.

    >>> parse_camera_time("2024:05:31 18:00:07"), parse_camera_time("0000:00:00 00:00:00")
    (datetime.datetime(2024, 5, 31, 18, 0, 7), None)
    """
    text = text.strip("\0 ")
    if ":" not in text[10:]:
        return None
    try:
        return datetime.fromisoformat(text[:10].replace(":", "-").replace("/", "-") + text[10:])
    except ValueError:
        return None


def taken_at(path: Path) -> datetime | None:
    """Give the time in a picture's EXIF, with its offset from UTC if the camera wrote one."""
    from PIL import ExifTags, Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            exif = image.getexif()
            tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    for time_tag, offset_tag in (
        (ExifTags.Base.DateTimeOriginal, ExifTags.Base.OffsetTimeOriginal),
        (ExifTags.Base.DateTimeDigitized, ExifTags.Base.OffsetTimeDigitized),
        (ExifTags.Base.DateTime, ExifTags.Base.OffsetTime),
    ):
        if time := parse_camera_time(str(tags.get(time_tag, ""))):
            return time.replace(tzinfo=parse_offset(str(tags.get(offset_tag, "")).strip("\0")))
    return None


def bare_jpeg(content: bytes, max_side_px: int) -> bytes | None:
    """Make an upright JPEG of the pixels alone, or give None for a damaged picture."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
            image.thumbnail((max_side_px, max_side_px))
            upright = ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    jpeg = io.BytesIO()
    # A new image has no EXIF, comment or profile that saving could carry over.
    Image.frombytes("RGB", upright.size, upright.tobytes()).save(
        jpeg, "JPEG", quality=_JPEG_QUALITY
    )
    return jpeg.getvalue()
