"""Mutates good files and feeds them to our parsers: python tests/fuzzing.py FOLDER ROUNDS [SEED].

Only a clear refusal is allowed. Each finding is printed, and kept in FOLDER.
"""

import io
import os
import re
import signal
import struct
import sys
import traceback
import warnings
import zipfile
from email.message import EmailMessage
from pathlib import Path

import numpy as np
from synth import chunk, moth_comment, wav_with

import wingbeat
from wingbeat.formats.deployments import read_deployments
from wingbeat.formats.verdict_table import COLUMNS, read_verdicts
from wingbeat.models.registry import BUILT_IN_FOLDER

MAX_MEMORY_BYTES = 3 << 30
TIMEOUT_S = 10
AWKWARD = [
    *(b"\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\n", b'"', b",", b"\t", b"-"),
    *(b"9999", b"1e999", b"nan", b"0", b"-1", b"9" * 400),
    *(b"null", b"[]", b"{}", b"0001-01-01", b"9999-12-31", b"1e-9"),
]
TEXTS = [
    "file,start_s,end_s,label,group\na.wav,1:01.5,62,wren,x\nb.wav,,,background,y\n",
    "1.0\t2.0\twren\n\\\t100\t900\n",
    "Selection\tView\tBegin Time (s)\tEnd Time (s)\tBegin Path\tFile Offset "
    "(s)\tSpecies\n1\tS\t1\t2\tC:\\a.wav\t1\twren\n",
    '<?xml version="1.0"?><sv><model dataset="1" sampleRate="8000" subtype="box"/><dataset id="1">'
    '<point frame="8" duration="80" value="1" extent="2" label="a"/></dataset></sv>',
]


def wavs(folder):
    guano = b"GUANO|Version: 1.0\nTimestamp: 2024-06-01T22:00:00.5-05:00\n"
    guano += b"Loc Position: 40 -80\nTE: 10\n"
    wamd = b"".join(
        struct.pack("<HI", n, len(v)) + v
        for n, v in ((5, b"2024-05-12 05:30:00-5:00"), (6, b"WGS84,1.5,N,2.5,W"), (15, b"\x01\0"))
    )
    extras = [
        moth_comment("21:00:00", "03/06/2024", "UTC+1"),
        chunk(b"guan", guano),
        chunk(b"wamd", wamd),
        chunk(b"bext", bytes(320) + b"2024-05-1205:30:00"),
    ]
    return [
        wav_with(folder / "seed.wav", np.sin(np.arange(60)), before=extra).read_bytes()
        for extra in extras
    ]


def mails(folder):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a/b.wav", wavs(folder)[0])
    inner = EmailMessage()
    inner.add_attachment(packed.getvalue(), maintype="application", subtype="zip", filename="é.zip")
    outer = EmailMessage()
    outer["Subject"] = "Käuzchen"
    outer["From"] = "a@example.org"
    outer["Date"] = "1 May 2024 10:00 +0100"
    outer.add_attachment(inner)
    outer.add_attachment(wavs(folder)[1], maintype="audio", subtype="wav", filename="a.wav")
    return [outer.as_bytes(), packed.getvalue()]


def read_model(path):
    with (
        zipfile.ZipFile(BUILT_IN_FOLDER / "mosquito.wingbeat") as good,
        zipfile.ZipFile(path.with_suffix(".zip"), "w") as made,
    ):
        made.writestr("manifest.json", path.read_bytes())
        made.writestr("model.onnx", good.read("model.onnx"))
    wingbeat.detect(
        wingbeat.Audio(np.sin(np.arange(4000, dtype="f4")), 8000), path.with_suffix(".zip")
    )


def read_recording(path):
    for file in wingbeat.inspect(path):
        assert "Report this" not in (file.facts()["cause"] or ""), file.cause


def read_mail(path):
    from django.core.files.uploadedfile import SimpleUploadedFile

    from wingbeat.web.hosted.ingest.intake import Origin, take_upload
    from wingbeat.web.hosted.ingest.messages import take_message
    from wingbeat.web.hosted.provisioning import provide_device

    device = provide_device("a", "b", "c")[0]
    content = path.read_bytes()
    if content.startswith(b"PK"):
        take_upload(SimpleUploadedFile("a.zip", content), Origin.of(device, "api"), "")
    else:
        take_message(content, device, "smtp")


def parsers(folder):
    manifest = wingbeat.load_model().manifest
    return {
        "wav": (read_recording, wavs(folder)),
        "txt": (wingbeat.read_labels, [text.encode() for text in TEXTS]),
        "csv": (
            read_deployments,
            [b"site,lat,lon,tz,start,end\na,47\xc2\xb030'N,5.5,UTC+2,2024-05-01,30/06/2024\n"],
        ),
        "verdicts": (
            read_verdicts,
            [(",".join(COLUMNS) + "\na,1,2,b,yes,,c,d,m,0.1,5,r,v\n").encode()],
        ),
        "json": (
            read_model,
            [
                manifest.to_json().encode()[:700].rpartition(b'"card"')[0]
                + b'"card": {"description": "", "data": [], "classes": []}}'
            ],
        ),
        "eml": (read_mail, mails(folder)),
    }


def mutated(content, rng):
    for _ in range(rng.integers(1, 4)):
        at = rng.integers(len(content) + 1)
        new = AWKWARD[rng.integers(len(AWKWARD))]
        kind = rng.integers(6)
        numbers = list(re.finditer(rb"\d[\d.-]*", content))
        if kind < 2 and numbers:
            number = numbers[rng.integers(len(numbers))]
            content = content[: number.start()] + new + content[number.end() :]
        elif kind < 5:
            new = rng.bytes(1) if kind == 2 else new
            overwritten = len(new) if kind < 4 else 0
            content = content[:at] + new + content[at + overwritten :]
        else:
            content = content[:at] + content[at + rng.integers(1, 99) :]
    return content


def main(folder, rounds, seed=0):
    import resource

    from wingbeat.web.hosted.startup import open_data

    os.environ.pop("DATABASE_URL", None)
    open_data(folder / "server", create=True)
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    rng = np.random.default_rng(seed)
    failing_lines = set()
    for suffix, (parse, samples) in parsers(folder).items():
        path = folder / f"case.{suffix}"
        for number in range(-len(samples), rounds):
            is_intact = number < 0
            content = samples[number % len(samples)]
            path.write_bytes(content if is_intact else mutated(content, rng))
            signal.alarm(TIMEOUT_S)
            try:
                parse(path)
            except BaseException as error:
                is_refusal = isinstance(error, wingbeat.WingbeatError) and not is_intact
                line = traceback.extract_tb(error.__traceback__)[-1][:2]
                if not is_refusal and line not in failing_lines:
                    failing_lines.add(line)
                    kept = path.rename(folder / f"{seed}-{number}.{suffix}")
                    print(kept, line, repr(error)[:200])
    return bool(failing_lines)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *map(int, sys.argv[2:])))
