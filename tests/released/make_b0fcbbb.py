"""Make b0fcbbb.tar.xz: what that commit stores, and what it answers when asked about it.

This runs on a checkout of b0fcbbb, and on no later code:

    PYTHONPATH=CHECKOUT/src:CHECKOUT/tests python make_b0fcbbb.py /survey b0fcbbb.tar.xz

A run keeps its recordings' paths, so everything is made in a folder of no particular machine's.
"""

# ruff: noqa: I001  (today's source lacks some of these modules, which confuses the sorting)

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import fsspec
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from synth import CALL_S, moth_comment, scene, wav_with

import wingbeat
from wingbeat.batch.results import RunResults
from wingbeat.core.verdicts import Verdict
from wingbeat.review.audit import audited_labels, calibration
from wingbeat.review.queues import Queues
from wingbeat.server.startup import open_data

RATE_HZ = 8000
LABELS = ["rise", "fall", "low"]
FIRST = "first@example.org"
SECOND = "second@example.org"
PASSWORD = "of no server at all"
RECIPES = {
    "wavelet": "wavelet:steps=150",
    "mel": "mel:steps=60",
    "cnn-wavelet": "cnn-wavelet:bands=16:filters=4:dense=8:epochs=3",
    "svm-rfe88": "svm-rfe88:dimensions=8:most_patches=200",
    "rf-pca": "rf-pca:dimensions=8:trees=4:most_patches=500",
    "nb-stft": "nb-stft",
    "nb-mfcc": "nb-mfcc",
    "mfcc-mlp": "mfcc-mlp:dense=16:epochs=5",
    "head": "tinynet",
    "other-head": "tinynet:c=10",
}
FOUND_TABLE = """site,folder,device,latitude,longitude,timezone
Marsh,marsh,,47.51,5.25,Europe/Paris
Wood,wood,,47.53,5.31,UTC+2
Étang,pond,,47.6,5.4,Europe/Paris
"""
NAMED_TABLE = f"""{FOUND_TABLE}Heath,,24A0000000000003,47.7,5.5,Europe/Paris
Ridge,,24A0000000000004,47.8,5.6,Europe/Paris
"""

rng = np.random.default_rng(0)
verdict_numbers = count(1)
calls_by_file = {}


def record(path, seconds=15, header=b"", shares=(0.6, 0.25, 0.15)):
    """Write calls from faint to loud, in coarse steps that compress well."""
    calls = [
        (start_s + rng.uniform(0.3, 2.1), str(rng.choice(LABELS, p=shares)))
        for start_s in range(0, seconds, 3)
        if rng.random() < 0.75
    ]
    samples = scene(rng, seconds, calls, rate_hz=RATE_HZ, levels=(0.004, 0.08))
    wav_with(path, np.round(samples * 64) * 512 / 32767, RATE_HZ, before=header)
    return calls


def fill_card(folder, first, days, device=None):
    """Write a file a day. With a device, each has an AudioMoth's header."""
    for day in range(days):
        start = first + timedelta(days=day)
        header = moth_comment(f"{start:%X}", f"{start:%d/%m/%Y}", device=device) if device else b""
        path = Path(folder, f"{start:%Y%m%d_%H%M%S}.WAV")
        calls_by_file[path.name, device] = record(path, header=header)
        written_s = int(start.replace(tzinfo=UTC).timestamp()) + int((device or "0")[-1])
        os.utime(path, (written_s, written_s))


def make_audio():
    fill_card("cards/marsh", datetime(2024, 5, 1, 3, 30), 8, "24A0000000000001")
    fill_card("cards/wood", datetime(2024, 5, 1, 4, 0), 8, "24A0000000000002")
    fill_card("cards/pond", datetime(2024, 5, 1, 21, 0), 4)
    calls_by_file["undated.wav", None] = record(Path("cards/pond/undated.wav"), seconds=6)
    wav_with(Path("cards/pond/20240505_210000.WAV"), np.zeros(15 * RATE_HZ), RATE_HZ)
    shutil.copy("cards/marsh/20240501_033000.WAV", "cards/marsh/20240501_033000 - Copy.WAV")
    Path("cards/marsh/CONFIG.TXT").write_text("Device ID : 24A0000000000001\n")
    Path("cards/wood/broken.wav").write_bytes(b"RIFF, and then nothing of use")
    Path("cards/deployments.csv").write_text(FOUND_TABLE, "utf-8")
    Path("sites.csv").write_text(NAMED_TABLE, "utf-8")
    fill_card("drawer/heath/DATA", datetime(2024, 5, 2, 5, 0), 2, "24A0000000000003")
    fill_card("drawer/ridge/DATA", datetime(2024, 5, 2, 5, 0), 2, "24A0000000000004")
    fill_card("drawer/gone", datetime(2024, 5, 9, 3, 30), 1, "24A0000000000001")
    fill_card("drawer/forgotten", datetime(2024, 5, 9, 4, 0), 1, "24A0000000000002")
    fill_card("late/marsh", datetime(2024, 5, 20, 3, 30), 2, "24A0000000000001")
    record(Path("probe.wav"), seconds=9)
    for path in Path().rglob("*.*"):
        whole_s = int(path.stat().st_mtime)  # an archive keeps no nanoseconds
        os.utime(path, (whole_s, whole_s))


def install_backbone():
    """Its embedding is the loudest moment in each of 12 bands, in each sixth of a second."""
    time_s = np.arange(64) / RATE_HZ
    waves = np.cos(2 * np.pi * np.linspace(600, 3200, 12)[:, None] * time_s) * np.hanning(64)
    constants = {"axis": np.array([1]), "waves": waves[:, None].astype("f4")}
    nodes = [
        helper.make_node("Unsqueeze", ["inputs", "axis"], ["mono"]),
        helper.make_node("Conv", ["mono", "waves"], ["bands"], strides=[5]),
        helper.make_node("MaxPool", ["bands"], ["peaks"], kernel_shape=[260], strides=[260]),
        helper.make_node("Flatten", ["peaks"], ["embedding"]),
    ]
    graph = helper.make_graph(
        nodes,
        "tinynet",
        [helper.make_tensor_value_info("inputs", TensorProto.FLOAT, ["n", RATE_HZ])],
        [helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["n", 72])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    Path("backbone").mkdir()
    onnx.save(model, "backbone/tinynet.onnx")
    Path("backbone/tinynet.toml").write_text(
        f'name = "tinynet"\nfile = "tinynet.onnx"\nrate_hz = {RATE_HZ}\nwindow_s = 1\n'
        'input = "inputs"\noutput = "embedding"\nlicence = "CC0"\n'
    )
    wingbeat.pull_model("backbone/tinynet.toml")


def train_models():
    annotations = []
    for number in range(14):
        path = Path("labelled", f"{number}.wav")
        for start_s, label in record(path, shares=(0.4, 0.4, 0.2)):
            annotations.append(wingbeat.Annotation(start_s, start_s + CALL_S, label, path))
    Path("expected/models").mkdir(parents=True)
    for name, recipe in RECIPES.items():
        wingbeat.train(annotations, recipe).save(Path("models", f"{name}.wingbeat"))
        model = wingbeat.load_model(f"models/{name}.wingbeat")
        np.save(f"expected/models/{name}.npy", wingbeat.score("probe.wav", model).values)
        answers = {
            "digest": model.digest,
            "labels": model.labels,
            "thresholds": model.rule.thresholds,
            "card": asdict(model.card),
            "detections": [asdict(found) for found in wingbeat.detect("probe.wav", model)],
        }
        write_json(Path(f"expected/models/{name}.json"), answers)
    write_json(Path("expected/built-in.json"), {"digest": wingbeat.load_model("mosquito").digest})
    shutil.rmtree("labelled")


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1))


def command(*arguments):
    """Status 1 means that a file was refused, as one of the cards' files is meant to be."""
    finished = subprocess.run([sys.executable, "-m", "wingbeat", *arguments], check=False)
    assert finished.returncode in (0, 1)


def judge(collection, recording, span_s, label, answer, author=FIRST, **fields):
    number = next(verdict_numbers)
    time = (datetime(2024, 7, 1, tzinfo=UTC) + timedelta(minutes=number)).isoformat()
    where = (recording.key, recording.file, *span_s)
    verdict = replace(Verdict(f"v{number:016x}", *where, label, answer, author, time), **fields)
    collection.add_verdict(verdict)
    return verdict


def answer_item(collection, item, answer, author=FIRST, **fields):
    span_s = (item.start_s, item.end_s)
    return judge(collection, item.recording, span_s, item.label, answer, author, **fields)


def true_answer(item):
    calls = calls_by_file.get((Path(item.recording.file).name, item.recording.device_id), [])
    middles_s = [start_s + CALL_S / 2 for start_s, label in calls if label == item.label]
    return "yes" if any(item.start_s <= middle_s < item.end_s for middle_s in middles_s) else "no"


def review(collection, queue, label, clips):
    """Answer a queue truthfully, asking it again after each answer, as the page does."""
    queues = Queues(collection)
    for number in range(clips):
        item = next(getattr(queues, queue)(label, collection.verdicts()), None)
        if item is None:
            return
        answer = "unsure" if number == 17 else true_answer(item)
        answer_item(collection, item, answer, [FIRST, SECOND][number % 2], stratum=item.stratum)


def give_every_kind(collection, label):
    """Give a verdict of each kind, and return their ids by kind."""
    items = list(islice(Queues(collection).best(label, collection.verdicts()), 7))
    given = {
        "yes": answer_item(collection, items[0], "yes"),
        "no": answer_item(collection, items[1], "no", SECOND),
        "unsure": answer_item(collection, items[2], "unsure"),
        "other in the model": answer_item(collection, items[3], "other", instead="low"),
        "other": answer_item(collection, items[4], "other", SECOND, instead="Cuckoo"),
        "disputed yes": answer_item(collection, items[5], "yes"),
        "disputed no": answer_item(collection, items[5], "no", SECOND),
        "withdrawn": answer_item(collection, items[6], "no"),
    }
    answer_item(collection, items[6], "withdrawn", id=given["withdrawn"].id)
    quiet = [
        recording
        for recording, found in collection.found(rejected=True)
        if recording.start and found and all(event.end_s < 13.5 for event in found)
    ]
    given["drawn"] = judge(collection, quiet[0], (14.2, 14.8), label, "drawn", SECOND)
    given["drawn new"] = judge(collection, quiet[1], (14.1, 14.9), "Grünspecht", "drawn")
    first_place = judge(collection, quiet[2], (13.6, 14.0), label, "drawn")
    given["moved"] = judge(collection, quiet[2], (14.3, 14.7), label, "drawn", id=first_place.id)
    return {kind: verdict.id for kind, verdict in given.items()}


def collection_answers(collection):
    verdicts = collection.verdicts()
    queues = Queues(collection)
    return {
        "model": collection.facts.name,
        "digest": collection.facts.sha256,
        "thresholds": collection.rule.thresholds,
        "chosen": collection.chosen,
        "recordings": {
            recording.key: {"file": recording.file, "site": recording.site}
            for recording in collection.recordings
        },
        "verdicts": [asdict(verdict) for verdict in verdicts],
        "calibration": [
            asdict(calibration(queues.clips(label), verdicts, 0.7))
            for label in audited_labels(collection, verdicts)
        ],
    }


def keep_run_answers(run, name, kinds=None):
    """Ask a copy, so that the run does not remember these exports."""
    folder = Path("expected", name)
    copy = shutil.copytree(run, "runs/copy")
    with RunResults(copy) as results:
        write_json(folder / "answers.json", collection_answers(results) | {"kinds": kinds})
    wingbeat.export(copy, "csv", folder / "csv.csv")
    wingbeat.export(copy, "csv", folder / "csv-at-0.2.csv", threshold=0.2)
    wingbeat.export(copy, "darwin-core", folder / "darwin-core.csv")
    wingbeat.export(copy, "unmarked", folder / "unmarked.csv", labels="rise")
    for table in ("detections.csv", "recordings.csv"):
        shutil.copy(Path(copy, table), folder)
    shutil.rmtree(copy)


def make_season():
    run = "runs/season"
    options = ["--output", run, "--model", "models/wavelet.wingbeat", "--threshold", "0.4"]
    options += ["--species", "rise", "--species", "fall", "--deployments", "sites.csv"]
    gone = shutil.copy2("drawer/gone/20240509_033000.WAV", "cards/marsh")
    forgotten = shutil.copy2("drawer/forgotten/20240509_040000.WAV", "cards/wood")
    command("detect", "cards", *options)
    Path(forgotten).unlink()
    command("detect", "cards", *options, "--forget-missing")
    Path(gone).unlink()
    command("detect", "cards", *options)
    for card in ("heath", "ridge"):
        shutil.rmtree("E", ignore_errors=True)
        shutil.copytree(f"drawer/{card}", "E")
        command("detect", "E", *options)
    command("detect", "cards", "E", *options)
    with RunResults(run) as results:
        kinds = give_every_kind(results, "fall")
        review(results, "audit", "rise", 70)
        results.choose_thresholds({"rise": 0.7})
    exports = {
        "csv": "exports/season.csv",
        "darwin-core": "exports/occurrences.csv",
        "raven": "exports/raven",
        "unmarked": "exports/unmarked",
    }
    for kind, output in exports.items():
        wingbeat.export(run, kind, output)
    wingbeat.export(run, "clips", "exports/clips", labels="fall", threshold=0.9)
    wingbeat.report(run)
    keep_run_answers(run, "season", kinds)


def make_adopted():
    run = "runs/adopted"
    wingbeat.scan_to_folder("cards", run, "models/head.wingbeat")
    wingbeat.rescore(run, "models/other-head.wingbeat", "runs/rescored")
    with RunResults("runs/rescored") as results:
        review(results, "best", "rise", 4)
    for threshold in (0.55, 0.6):
        with RunResults(run) as results:
            for label in LABELS:
                review(results, "best", label, 8)
            review(results, "audit", "rise", 25)
            results.choose_thresholds({"rise": threshold})
        wingbeat.retrain(run)
        wingbeat.adopt(run)
    wingbeat.scan_to_folder("late", run, f"{run}/models/retrained-2.wingbeat")
    with RunResults(run) as results:
        review(results, "audit", "rise", 50)
        results.choose_thresholds({"rise": 0.65})
    keep_run_answers(run, "adopted")
    keep_run_answers("runs/rescored", "rescored")
    earlier = shutil.copytree(run, "runs/earlier")
    for name in ("adopted-back-1", "adopted-back-2"):
        wingbeat.roll_back(earlier)
        keep_run_answers(earlier, name)
    shutil.rmtree(earlier)


def make_rolled_back():
    run = "runs/rolled-back"
    wingbeat.scan_to_folder(["cards/marsh", "cards/wood"], run, "models/nb-mfcc.wingbeat")
    with RunResults(run) as results:
        for label in LABELS:
            review(results, "best", label, 10)
    wingbeat.retrain(run)
    wingbeat.adopt(run)
    with RunResults(run) as results:
        review(results, "audit", "rise", 12)
        results.choose_thresholds({"rise": 0.8})
    keep_run_answers(run, "rolled-back-adopted")
    wingbeat.roll_back(run)
    keep_run_answers(run, "rolled-back")


def make_unfinished():
    for path in Path("cards/marsh").glob("*00.WAV"):
        fsspec.filesystem("memory").pipe(f"/{path}", path.read_bytes())
    run = "runs/unfinished"
    wingbeat.scan_to_folder("memory://cards", run, "models/nb-mfcc.wingbeat", shard="0/2")
    keep_run_answers(run, "unfinished")


def make_server():
    os.environ["WINGBEAT_SECRET_KEY"] = "of no server"
    open_data(Path("server"), create=True)
    from django.contrib.auth.models import User
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.db import connection
    from django.test import Client

    from wingbeat.server import model_library, provisioning
    from wingbeat.server.ingest.intake import Origin, take_upload
    from wingbeat.server.jobs.worker import Worker
    from wingbeat.server.models import Invitation, Project, Role, ScanModel, Token
    from wingbeat.server.reviewing.project import ProjectCollection, ProjectDesk

    worker = Worker("fixture")

    def work():
        while worker.step():
            pass

    def uploaded(path):
        return SimpleUploadedFile(Path(path).name, Path(path).read_bytes())

    def send(paths, origin):
        for path in sorted(paths):
            take_upload(uploaded(path), origin)

    def use_model(project, name):
        model = model_library.add_uploaded(project, uploaded(f"models/{name}.wingbeat"))
        model_library.choose(project, model, rescan=False)

    def collection(project):
        project.refresh_from_db()
        return ProjectCollection(project)

    first = User.objects.create_user(FIRST, FIRST, PASSWORD)
    second = User.objects.create_user(SECOND, SECOND, PASSWORD)

    valley = Project(name="Valley", time_zone="Europe/Paris", is_public=True)
    provisioning.start_project(valley, first)
    valley.memberships.create(user=second, role=Role.REVIEWER)
    Invitation.issue(project=valley, role=Role.VIEWER, note="for a visitor")
    valley.sites.create(name="Marsh", latitude=47.51, longitude=5.25)
    wood = valley.sites.create(name="Wood", latitude=47.53, longitude=5.31, time_zone="UTC+2")
    device, device_token = provisioning.provide_device("sensor", "Valley", "Marsh")
    valley.alert_rules.create(label="rise", least_score=0.5, target="alerts@example.org")
    use_model(valley, "head")
    send(Path("cards/marsh").glob("*00.WAV"), Origin.of(device, "api"))
    send(Path("cards/wood").iterdir(), Origin(valley.pk, "browser", site_id=wood.pk))
    work()
    for label in ("rise", "low"):
        review(collection(valley), "best", label, 8)
    review(collection(valley), "audit", "rise", 20)
    collection(valley).choose_thresholds({"rise": 0.55})
    work()
    ProjectDesk(valley.pk).retrain("")
    ProjectDesk(valley.pk).adopt()
    work()
    kinds = give_every_kind(collection(valley), "rise")
    review(collection(valley), "audit", "rise", 50)
    collection(valley).choose_thresholds({"rise": 0.6})
    work()

    ponds = provisioning.start_project(Project(name="Ponds"), second)
    ponds.memberships.create(user=first, role=Role.VIEWER)
    pond = ponds.sites.create(name="Étang", latitude=47.6, longitude=5.4, time_zone="Europe/Paris")
    from_pond = Origin(ponds.pk, "browser", site_id=pond.pk)
    use_model(ponds, "wavelet")
    send(Path("cards/pond").iterdir(), from_pond)
    work()
    review(collection(ponds), "best", "rise", 3)
    answer_item(collection(ponds), next(Queues(collection(ponds)).best("fall", [])), "no")
    collection(ponds).choose_thresholds({"rise": 0.7})
    work()
    use_model(ponds, "nb-mfcc")
    send(Path("late/marsh").iterdir(), from_pond)
    work()
    send(Path("drawer/gone").iterdir(), from_pond)  # it stays in the queue
    worker.scanner.close()
    for unused in ScanModel.objects.filter(name="mosquito"):  # as large as all the audio
        Path("server/files", unused.key).unlink()
        unused.delete()

    tokens = {"device": device_token}
    for name, project, user in (("valley", valley, first), ("ponds", ponds, second)):
        tokens[name] = Token.issue(user=user, name="script")
        client = Client(headers={"Authorization": f"Bearer {tokens[name]}", "Host": "localhost"})
        api = f"/api/v1/projects/{project.pk}"
        answers = collection_answers(collection(project)) | {
            "model": project.model.name,
            "kinds": kinds if project == valley else None,
            "models": {
                model.name: {"digest": model.digest, "chosen": model.chosen_thresholds()}
                for model in project.scan_models.all()
            },
            "api_projects": client.get("/api/v1/projects").json(),
            "api_recordings": client.get("/api/v1/recordings?limit=1000").json(),
            "api_detections": client.get(f"{api}/detections?limit=1000").json(),
        }
        write_json(Path("expected", name, "answers.json"), answers)
        table = client.get(f"{api}/export?format=csv").getvalue()
        Path("expected", name, "csv.csv").write_bytes(table)
        archive = io.BytesIO(client.get(f"{api}/export?format=darwin-core").getvalue())
        zipfile.ZipFile(archive).extractall(Path("expected", name, "darwin-core"))
    write_json(Path("expected/logins.json"), {"password": PASSWORD, "tokens": tokens})
    connection.close()
    command("backup", "backup.zip", "--data", "server")
    Path("server/secret.key").unlink()


def pack(archive):
    def anonymous(member):
        return member.replace(uname="", gname="", mtime=int(member.mtime), deep=False)

    with tarfile.open(archive, "w:xz", preset=9) as tar:
        for path in sorted(Path().iterdir()):
            tar.add(path, filter=anonymous)


def main(folder, archive):
    folder.mkdir()
    os.chdir(folder)
    with TemporaryDirectory() as home:
        os.environ["WINGBEAT_HOME"] = home
        make_audio()
        install_backbone()
        train_models()
        make_season()
        make_adopted()
        make_rolled_back()
        make_unfinished()
        make_server()
    pack(archive)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
