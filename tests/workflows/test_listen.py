"""Live sound gives a file's detections, promptly, and its clips reach their server."""

import email
import queue
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from aiosmtpd.controller import Controller
from conftest import ROOT, WINGBEAT, answers, free_port, program, rows, wait_until
from synth import scene, write_wav

import wingbeat
from wingbeat.workflows.listening.detector import detect_live

EXAMPLE = ROOT / "examples/synthetic-mosquito.wav"


def assert_same(live, from_file):
    assert [(d.start_s, d.end_s, d.label) for d in sorted(live)] == [
        (d.start_s, d.end_s, d.label) for d in from_file
    ]
    assert [d.score for d in sorted(live)] == pytest.approx([d.score for d in from_file], abs=0.02)
    assert from_file


def test_a_stream_gives_the_files_detections(model, tmp_path, rng):
    calls = [(1 + 2.3 * i + rng.random(), ("rise", "fall")[i % 2]) for i in range(15)]
    path = write_wav(tmp_path / "a.wav", scene(rng, 36, calls, rate_hz=44100), 44100)
    live = [heard.detection for heard in wingbeat.listen(path, model)]
    assert_same(live, wingbeat.detect(path, model))


def test_real_mosquitoes_are_found_as_in_their_files(data):
    for path in sorted((data / "mosquito/audio").glob("*.flac"))[::6]:
        if from_file := wingbeat.detect(path):
            assert_same([heard.detection for heard in wingbeat.listen(path)], from_file)


def test_an_event_comes_within_two_seconds_of_its_end():
    model, audio, heard_s = wingbeat.load_model(), wingbeat.read_audio(EXAMPLE), []

    def blocks():
        padded = np.r_[audio.samples, audio.samples[:12000][::-1], audio.samples[:12000]]
        for first in range(0, len(padded), 400):
            heard_s.append((first + 400) / audio.rate_hz)
            yield padded[first : first + 400]

    delays_s = [heard_s[-1] - found.end_s for found in detect_live(blocks(), model, model.rule)]
    assert len(delays_s) == 2 and max(delays_s) <= 2


@pytest.mark.parametrize("header", [True, False])
def test_a_pipe_prints_events_before_it_ends(start, tmp_path, header):
    options = ("--clips", "clips", *(() if header else ("--rate", 8000)))
    process = start(*WINGBEAT, "listen", "-", *options, stdin=-1, stdout=-1)
    process.stdin.write(EXAMPLE.read_bytes()[0 if header else 44 :][:150_000])
    process.stdin.flush()
    (row,) = rows((process.stdout.readline() + process.stdout.readline()).decode())
    assert float(row["start_s"]) == wingbeat.detect(EXAMPLE)[0].start_s
    assert wingbeat.detect(tmp_path / row["clip"])
    process.stdin.close()
    assert process.wait(30) == 0


def test_a_microphone_is_heard_through_portaudios_interface(monkeypatch):
    class InputStream(SimpleNamespace):
        def __init__(self, rate_hz, callback, **options):
            super().__init__(samplerate=8000.0, callback=callback, close=lambda: None)

        def start(self):
            for block in np.array_split(wingbeat.read_audio(EXAMPLE).samples, 100):
                self.callback(block[:, None], len(block), None, None)

    stand_in = SimpleNamespace(InputStream=InputStream, PortAudioError=OSError)
    stand_in._terminate = stand_in._initialize = lambda: None
    monkeypatch.setitem(sys.modules, "sounddevice", stand_in)
    heard = next(wingbeat.listen("mic", say=print))
    assert_same([heard.detection], wingbeat.detect(EXAMPLE)[:1])


def test_an_rtsp_stream_is_taken_up_again_after_a_drop(start, tmp_path):
    address = f"rtsp://127.0.0.1:{(port := free_port())}/cam"
    off = "".join(f"{name}: no\n" for name in ("rtmp", "hls", "webrtc", "srt"))
    (tmp_path / "mediamtx.yml").write_text(
        f"{off}rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\npaths:\n  cam:\n"
    )
    start(program("mediamtx"))
    wait_until(lambda: answers(port))
    secret = address.replace("//", "//any:hunter2@")
    listener, lines = start(*WINGBEAT, "listen", secret, stdout=-1, stderr=-2), queue.Queue()
    threading.Thread(target=lambda: [*map(lines.put, listener.stdout)], daemon=True).start()
    said = []
    for _ in range(2):
        camera = start(
            *(program("ffmpeg"), "-readrate", 6, "-stream_loop", -1, "-i", EXAMPLE),
            *("-c:a", "pcm_s16be", "-rtsp_transport", "tcp", "-f", "rtsp", address),
            stdin=subprocess.DEVNULL,
        )
        for wanted in (b"Listening to", b",mosquito,"):
            while wanted not in (line := lines.get(timeout=60)):
                said.append(line)
            said.append(line)
        camera.kill()
        time.sleep(0.5)
    assert b"was dropped" in b"".join(said)
    assert b"hunter2" not in b"".join(said)


def test_clips_wait_on_disk_until_the_api_answers(tmp_path, monkeypatch):
    got, port, said = [], free_port(), []

    class Api(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            got.append((self.path, self.headers["Authorization"], b"WAVEfmt" in body))
            self.send_response(201)
            self.end_headers()

    monkeypatch.setenv("WINGBEAT_TOKEN", "abc")
    options = {
        "forward": f"http://127.0.0.1:{port}",
        "outbox": tmp_path / "out",
        "say": said.append,
    }
    assert len(list(wingbeat.listen(EXAMPLE, **options))) == 2
    assert "2 clip(s) wait" in said[-1]
    with HTTPServer(("127.0.0.1", port), Api) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert not list(wingbeat.listen(write_wav(tmp_path / "q.wav", np.zeros(99)), **options))
        server.shutdown()
    assert got == [("/api/v1/recordings", "Bearer abc", True)] * 2
    assert not list((tmp_path / "out").iterdir())


def test_clips_go_by_mail(tmp_path):
    got = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            got.append(email.message_from_bytes(envelope.content))
            return "250 OK"

    (server := Controller(Handler(), "127.0.0.1", free_port())).start()
    options = {"forward": "abc@example.org", "smtp": f"127.0.0.1:{server.port}"}
    list(wingbeat.listen(EXAMPLE, outbox=tmp_path / "out", **options))
    server.stop()
    (tmp_path / "clip.wav").write_bytes(got[1].get_payload(0).get_payload(decode=True))
    assert len(got) == 2 and wingbeat.detect(tmp_path / "clip.wav")


def test_a_token_never_travels_in_the_clear(monkeypatch):
    monkeypatch.setenv("WINGBEAT_TOKEN", "abc")
    with pytest.raises(wingbeat.WingbeatError, match="Use https"):
        next(wingbeat.listen(EXAMPLE, forward="http://server.invalid"))
