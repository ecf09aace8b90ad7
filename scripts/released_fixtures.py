"""Keep what this version stores, for later ones to open: python -m scripts.released_fixtures NAME.

Run it when a format changes. Never make an older one again.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import wingbeat
from wingbeat.batch.results import RunResults
from wingbeat.core.verdicts import Stratum, Verdict
from wingbeat.web.hosted.startup import open_data

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples" / "synthetic-mosquito.wav"
NAME = "20240501_220000Z.wav"


def small_model() -> wingbeat.Model:
    spans = [(2, 5), (10, 13)]
    return wingbeat.train(
        [wingbeat.Annotation(*span, "mosquito", EXAMPLE) for span in spans], "nb-mfcc"
    )


def fill_run(folder: Path, model: Path) -> None:
    """The audio stands in a folder of no particular machine's, since a run keeps its paths."""
    import fsspec

    fsspec.filesystem("memory").pipe(f"/cards/pond/{NAME}", EXAMPLE.read_bytes())
    wingbeat.scan_to_folder("memory://cards", folder, model)
    with RunResults(folder) as run:
        where, audit = (run.recordings[0].key, NAME, 0, 3), Stratum(run.model_key, 0.5, 4)
        run.add_verdict(Verdict("v1", *where, "mosquito", "yes", "tester", "", "", audit))
        run.choose_thresholds({"mosquito": 0.7})


def fill_server(folder: Path, model: Path) -> None:
    os.environ["WINGBEAT_SECRET_KEY"] = "of no server"
    open_data(folder, create=True)
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.db import connection

    from wingbeat.web.hosted import model_library, provisioning
    from wingbeat.web.hosted.ingest.intake import Origin, take_upload
    from wingbeat.web.hosted.jobs.worker import Worker
    from wingbeat.web.pages.project import ProjectCollection

    project = (device := provisioning.provide_device("sensor", "Marsh", "Pond")[0]).project
    own = model_library.add_uploaded(project, SimpleUploadedFile(model.name, model.read_bytes()))
    model_library.choose(project, own, rescan=False)
    for unused in project.scan_models.exclude(pk=own.pk):
        (folder / "files" / unused.key).unlink()
        unused.delete()
    take_upload(SimpleUploadedFile(NAME, EXAMPLE.read_bytes()), Origin.of(device, "api"))
    Worker("fixture").step()
    collection = ProjectCollection(project)
    collection.add_verdict(
        Verdict("v1", collection.recordings[0].key, NAME, 2, 5, "mosquito", "yes", "tester", "")
    )
    connection.close()
    (folder / "secret.key").unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        small_model().save(saved := Path(scratch, "model.wingbeat"))
        fill_run(Path(scratch, "run"), saved)
        fill_server(Path(scratch, "server"), saved)
        shutil.make_archive(str(ROOT / "tests" / "released" / sys.argv[1]), "zip", scratch)
