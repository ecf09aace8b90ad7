"""Large run folders, made from the results of a few real scans."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from wingbeat import Model
from wingbeat.audio.listing import InputFile
from wingbeat.inference.species import Species
from wingbeat.project.file_result import FileResult
from wingbeat.project.folder.stocktaking import PendingFile
from wingbeat.project.folder.store import FolderStore
from wingbeat.workflows.scan_job import ScanJob, ScanTask
from wingbeat.workflows.scan_to_folder import take_up_model


def real_result(file: InputFile, model: Model) -> FileResult:
    job = ScanJob(model, model.rule, keeps_scores=True, keeps_embeddings=True)
    return job(ScanTask(file), lambda share: None)


def make_run(folder: Path, model: Model, results: Iterable[tuple[InputFile, FileResult]]) -> None:
    with closing(FolderStore(folder, may_be_new=True)) as store:
        in_use = take_up_model(store, model, model.rule, Species())
        for file, result in results:
            store.append(PendingFile(file, card=1).record_of(result, in_use.id), result)
        store.write_tables()
