"""A real Dask scheduler with worker processes, and a real S3 server, on loopback."""

import sys

import distributed
from conftest import WINGBEAT, answers, free_port, program, rows, wait_until
from fieldwork import journal_bytes, tables
from synth import season


def test_a_cluster_that_loses_a_worker_gives_the_same_rows(model_file, tmp_path, rng, start):
    season(tmp_path / "cards", rng, files=60, seconds=30)
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    start(sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", port, *local)
    worker = (sys.executable, "-m", "distributed.cli.dask_worker", address, *local)
    workers = [start(*worker, "--nthreads", 1, "--no-nanny") for _ in range(2)]
    with distributed.Client(address, timeout=60) as client:
        client.wait_for_workers(2, timeout=60)
    command = (*WINGBEAT, "detect", "cards", "--model", model_file, "--output")
    scan = start(*command, "cluster", "--cluster", address)
    wait_until(lambda: journal_bytes(tmp_path / "cluster"))
    workers[0].kill()
    at_the_kill = journal_bytes(tmp_path / "cluster")
    assert scan.wait(120) == start(*command, "pool").wait() == 0
    assert at_the_kill < journal_bytes(tmp_path / "cluster")
    assert tables(tmp_path / "cluster") == tables(tmp_path / "pool")


def test_a_bucket_scans_and_exports_like_a_folder(
    cli, model_file, tmp_path, rng, start, monkeypatch
):
    cards = season(tmp_path / "store/bucket/cards", rng)
    port = free_port()
    (cards / "deployments.csv").write_text("site,folder,tz\nMarsh,north,Europe/Paris\n")
    (cards / "north/broken.mp3").write_bytes(b"<html>")
    options = ("--addr", f"127.0.0.1:{port}", "--auth-key", "key,secret")
    start(program("rclone"), "serve", "s3", "store", *options)
    wait_until(lambda: answers(port))
    monkeypatch.setenv("FSSPEC_S3_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "key")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    remote = ("detect", "s3://bucket/cards", "--model", model_file, "--output", "remote")
    assert "broken.mp3 is not audio but a web page" in cli(*remote).stderr
    assert "Scanned 0 recordings" in cli(*remote).stderr
    cli("detect", cards, "--model", model_file, "--output", "local")
    got = rows(tmp_path / "remote/detections.csv")
    wanted = rows(tmp_path / "local/detections.csv")
    assert got[0]["file"] == "s3://bucket/cards/north/20240501_053000.WAV"
    assert [row | {"file": ""} for row in got] == [row | {"file": ""} for row in wanted]
    assert cli("export", "remote", "--format", "clips", "--output", "clips").returncode == 0
    assert len(list((tmp_path / "clips").rglob("*.wav"))) == 12
