"""Telling what a file is from its first bytes, whatever it is called."""

import re

HEAD_BYTES = 512

_SIGNATURES = {
    ".wav": rb"(RIFF|RF64|BW64)....WAVE",
    ".w64": rb"riff\.\x91",
    ".flac": rb"fLaC",
    ".ogg": rb"OggS",
    ".aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    ".mp3": rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
    ".m4a": rb"....ftyp(?!hei|mif|avi|crx)",
    ".amr": rb"#!AMR",
    ".aif": rb"FORM....AIF",
    ".caf": rb"caff",
    ".au": rb"\.snd",
    ".wv": rb"wvpk",
    ".webm": rb"\x1aE\xdf\xa3",
    ".wma": rb"0&\xb2u",
    ".avi": rb"RIFF....AVI ",
}


def audio_suffix(head: bytes) -> str | None:
    """Give the usual suffix of the sound or video container that starts so."""
    for suffix, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return suffix
    return None


def why_not_audio(head: bytes) -> str:
    """Give the cause and remedy for a file that no decoder opens."""
    if not head.strip(b"\0\xff"):
        return "holds only blank bytes, so the recorder never wrote it. Leave it out"
    if re.match(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)", head):
        return "is not audio but a web page, probably from a failed download. Download it again"
    if head.startswith(b"WAac"):
        return "is in Wildlife Acoustics' own compression. Convert it to WAV with Kaleidoscope"
    if audio_suffix(head) == ".m4a":
        return "has no index, so its recording was never finished. Copy it again from its source"
    return "is not audio, or is too damaged to open. Copy it again from its source"
