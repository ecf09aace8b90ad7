"""Fetching from a local stand-in that follows version 3 of Xeno-canto's API."""

import json
import logging
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from conftest import rows
from synth import scene, write_wav

import wingbeat
from wingbeat.core.errors import CancelledError, Cause
from wingbeat.core.progress import cancellable
from wingbeat.workflows.fetching.xeno_canto_api import Api

SPECIES = ["Parus major", "Turdus merula"]


@pytest.fixture
def archive(tmp_path, rng):
    sound = write_wav(tmp_path / "sound.wav", scene(rng, 1)).read_bytes()

    class Archive(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = dict(parse_qsl(urlsplit(self.path).query))
            server.asked.append(self.path)
            if len(server.asked) in server.busy_at:
                self.answer(429, b"")
            elif self.path.endswith("/download"):
                self.answer(200, b"<html>" if self.path == "/103/download" else sound)
            elif asked["key"] != "sesame":
                self.answer(401, json.dumps({"error": {"message": f"bad {asked['key']}"}}).encode())
            else:
                first = 100 * (1 + SPECIES.index(asked["query"].split('"')[1]))
                ids = range(first, first + 8)[4 * int(asked["page"]) - 4 :][:4]
                page = {"numPages": "2", "recordings": list(map(self.entry, ids))}
                self.answer(200, json.dumps(page).encode())

        def entry(self, number):
            return {
                "id": str(number),
                **server.names.get(number, {}),
                "rec": f"=Recordist {number % 100 // 2}",
                "lic": "//creativecommons.org/licenses/by-nc-sa/4.0/",
                "file": "" if number == 100 else f"//{self.headers['Host']}/{number}/download",
                "also": ["Turdus merula"] if number == 102 else [""],
            }

        def answer(self, status, content):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content)

    with HTTPServer(("127.0.0.1", 0), Archive) as server:
        server.asked = []
        server.names = {}
        server.busy_at = {2}
        server.url = f"http://127.0.0.1:{server.server_port}/api/3/recordings"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def fetch(archive, folder, key="sesame", pause_s=0.001, **options):
    api = Api(key, archive.url, pause_s)
    return wingbeat.fetch_xeno_canto(SPECIES, folder, most=4, api=api, **options)


@pytest.mark.filterwarnings("ignore:XC103")
def test_a_training_folder_comes_with_credits_and_resumes(archive, tmp_path):
    archive.busy_at |= set(range(6, 11))
    with pytest.raises(wingbeat.WingbeatError, match="carries on") as error:
        fetch(archive, tmp_path / "xc")
    assert error.value.cause is Cause.UNREACHABLE
    done = fetch(archive, tmp_path / "xc")
    assert done.recordings == dict.fromkeys(SPECIES, 4)
    assert done.downloaded == 7
    labels = wingbeat.read_labels(done.labels)
    assert {label.file.suffix for label in labels} == {".wav"}
    assert not {"XC100", "XC102", "XC103"} & {label.file.stem for label in labels}
    assert len({label.group for label in labels if label.label == SPECIES[1]}) == 4
    credit = rows(tmp_path / "xc/credits.csv")[0]
    assert (credit["recordist"], credit["licence"][:8]) == ("'=Recordist 0", "https://")
    before = len(archive.asked)
    assert fetch(archive, tmp_path / "xc").downloaded == 0
    assert len(archive.asked) == before


@pytest.mark.filterwarnings("ignore:XC103")
def test_a_species_whose_name_only_starts_the_same_is_left_out(archive, tmp_path):
    archive.names[101] = {"gen": "Parus", "sp": "majoroides"}
    archive.names[104] = {"gen": "Parus", "sp": "major", "ssp": "newtoni"}
    with pytest.warns(wingbeat.WingbeatWarning, match="also gave Parus majoroides: left out"):
        fetch(archive, tmp_path / "xc")
    fetched = {file.stem for file in (tmp_path / "xc/Parus_major").iterdir()}
    assert fetched == {"XC104", "XC105", "XC106", "XC107"}


@pytest.mark.filterwarnings("ignore:XC103")
def test_a_cancelled_job_keeps_and_lists_what_it_fetched(archive, tmp_path):
    def advance(parts=1):
        if parts:
            raise CancelledError

    with pytest.raises(CancelledError):
        fetch(archive, tmp_path / "xc", progress=lambda *stage: advance)
    assert [row["file"] for row in rows(tmp_path / "xc/labels.csv")] == ["Parus_major/XC101.wav"]
    assert fetch(archive, tmp_path / "xc").downloaded == 7


def test_a_job_can_be_cancelled_while_it_waits_for_its_turn(archive, tmp_path):
    stop = threading.Event()
    threading.Timer(0.5, stop.set).start()
    started_s = time.monotonic()
    with pytest.raises(CancelledError):
        fetch(archive, tmp_path / "xc", pause_s=60, progress=cancellable(stop))
    assert time.monotonic() - started_s < 30


@pytest.mark.filterwarnings("ignore:XC103")
def test_the_first_releases_folder_is_taken_up_and_a_damaged_entry_fetched_again(archive, tmp_path):
    folder = tmp_path / "xc"
    (folder / ".xeno-canto").mkdir(parents=True)
    (folder / "Parus_major").mkdir()
    (folder / "Parus_major/XC7.wav").write_bytes((tmp_path / "sound.wav").read_bytes())
    (folder / ".xeno-canto/7.json").write_text(
        '{"id": 7, "species": "Parus major", "recordist": "\\u00c9", "licence": "", "url": "", '
        '"country": "", "type": "song", "also": ["Pica pica"], "download": "//host/7/download", '
        '"file": "Parus_major/XC7.wav"}'
    )
    (folder / ".xeno-canto/101.json").write_text('{"id": 1')
    assert fetch(archive, folder).downloaded == 7
    first, second = rows(folder / "credits.csv")[:2]
    assert (first["id"], first["recordist"], first["also"]) == ("XC7", "É", "Pica pica")
    assert second["id"] == "XC101"


def test_the_key_stays_out_of_errors_and_logs(archive, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(wingbeat.WingbeatError, match="Check your key") as error:
        fetch(archive, tmp_path / "xc", key="hunter2")
    assert error.value.cause is Cause.BAD_INPUT
    assert "api/3/recordings" in caplog.text
    assert "hunter2" not in str(error.value) + caplog.text


def test_the_command_needs_a_key_and_then_fetches(cli, archive, monkeypatch):
    monkeypatch.setenv("WINGBEAT_XENO_CANTO_URL", archive.url)
    monkeypatch.delenv("XENO_CANTO_KEY", raising=False)
    assert "XENO_CANTO_KEY" in cli("fetch", "xeno-canto", "Turdus merula").stderr
    monkeypatch.setenv("XENO_CANTO_KEY", "sesame")
    archive.busy_at = set()
    assert (
        "Downloaded 1 recording" in cli("fetch", "xeno-canto", "turdus_merula", "--most", 1).stderr
    )
