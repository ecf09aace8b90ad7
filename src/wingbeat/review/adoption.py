"""Retraining a run's model, taking the new one into use, and going back."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from wingbeat.audio.listing import RUN_MARK, list_files
from wingbeat.batch.ordering import Shard
from wingbeat.batch.pool import ProcessPool
from wingbeat.batch.rescoring import rescore
from wingbeat.batch.results import RunResults
from wingbeat.batch.run_settings import MODEL_COPY
from wingbeat.batch.scan import fill_run
from wingbeat.batch.versions import adopted, use_versions, versions_folder
from wingbeat.core.errors import WingbeatError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.runtime import available_cores
from wingbeat.inference.species import Species
from wingbeat.models.model import read_model
from wingbeat.review import retraining
from wingbeat.training.datasets.corpus import Data

MODELS = "models"


def retrain(
    run: str | PathLike[str],
    *,
    data: Data | None = None,
    recipe: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> retraining.Retrained:
    """Train on a run's verdicts, and save the model in its ``models`` folder, for `adopt`."""
    with RunResults(run) as results:
        first = read_model(results.folder / RUN_MARK / MODEL_COPY)
        done = retraining.retrain(
            results, first, data=data, recipe=recipe, seed=seed, progress=progress
        )
    name = f"retrained-{max(map(_number, candidates(Path(run))), default=0) + 1}"
    done.model.save(Path(run, MODELS, f"{name}.wingbeat"))
    return replace(done, model=replace(done.model, name=name))


def candidates(run: Path) -> list[Path]:
    """The retrained models, the latest last."""
    found = (run / MODELS).glob("retrained-*.wingbeat")
    return sorted((path for path in found if path.stem.partition("-")[2].isdecimal()), key=_number)


def adopt(run: str | PathLike[str], *, progress: Progress = no_progress) -> str:
    """Make the latest retrained model's results the run's own, and give its name.

    Embeddings are rescored where they can be, and otherwise the audio is scanned again.
    """
    folder = Path(run)
    if not (found := candidates(folder)):
        raise WingbeatError(
            f"{run} has no retrained model. Make one with 'wingbeat retrain {run}'."
        )
    model, target = read_model(found[-1]), versions_folder(folder) / found[-1].stem
    if model.name in (names := adopted(folder))[-1:]:
        return model.name
    with RunResults(folder) as old:
        same = getattr(model.front_end, "sha256", "") == old.facts.backbone_sha256
        if same and old.recordings and old.embeddings(old.recordings[0]) is not None:
            rescore(folder, model, target, progress=progress)
        else:
            advance, listing = (
                progress("Scanning", len(old.recordings)),
                list_files(old.settings.paths),
            )
            if lost := {each.location for each in old.recordings} - {
                e.location for e in listing.files
            }:
                raise WingbeatError(
                    f"{len(lost):,} recording(s), such as {min(lost)}, are not there to be scanned "
                    "again, and their results would be lost. Plug them in first."
                )
            fill_run(
                listing, target, model, model.rule, ProcessPool(available_cores()), table=None,
                shard=Shard(), species=Species(), like=old.version, on_result=lambda _: advance(),
            )  # fmt: skip
    use_versions(folder, [*names, model.name])
    return model.name


def roll_back(run: str | PathLike[str]) -> str:
    """Go back to the results from before the last `adopt`, and give their model's name."""
    if not (names := adopted(Path(run))):
        raise WingbeatError(f"{run} still has its first model, so there is nothing to go back to.")
    use_versions(Path(run), names[:-1])
    with RunResults(run) as results:
        return results.facts.name


def _number(path: Path) -> int:
    return int(path.stem.partition("-")[2])
