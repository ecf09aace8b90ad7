"""The `auto` recipe: try the recipes that are installed and suit the audio, and pick one."""

import time
from dataclasses import dataclass, field, replace
from importlib.util import find_spec

import numpy as np

from wingbeat.core.errors import TrainingError
from wingbeat.core.events import BACKGROUND
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.signals import Audio
from wingbeat.inference.api import score_without_warnings
from wingbeat.metrics.frames import FRAME_S, count_frames, frame_scores, mark_steps
from wingbeat.metrics.scoring import average_precision
from wingbeat.metrics.splits import assign_folds
from wingbeat.models.model import Model
from wingbeat.models.registry import list_backbones
from wingbeat.training.datasets.dataset import Entry, Library
from wingbeat.training.datasets.examples import Example, score_example
from wingbeat.training.fit import Design, design, learn, link_recordings
from wingbeat.training.recipes.registry import Recipe, find_recipe

PULL_ADVICE = (
    "'wingbeat models pull birdnet' would add a recipe that needs fewer examples of birds and "
    "other audible animals (non-commercial licence)."
)
_FOLDS = 3
_CLEAR_GAP = 0.1  # a slow recipe this far behind or ahead needs no more folds
_TIE = 0.01  # within this, the faster scan wins
_TRIAL_SHARE = 0.5
_TIMED_S = 30


@dataclass(frozen=True)
class Choice:
    """``account`` is the comparison, in lines for the card."""

    design: Design
    account: list[str] = field(default_factory=list)


@dataclass
class _Trial:
    design: Design
    areas: list[float] = field(default_factory=list)
    model: Model | None = None


def choose(
    recipe: Recipe,
    library: Library,
    entries: list[Entry],
    seed: int,
    start_stage: Progress = no_progress,
) -> Choice:
    """Give any other recipe's own design."""
    profiles = library.profiler.profile_classes([entry.recording for entry in entries])
    if recipe.name != "auto":
        return Choice(design(recipe, profiles))
    names = [*list_backbones(), *(["wavelet"] if find_spec("torch") else [])]
    trials, account = [], []
    for name in names:
        plain = find_recipe(name)
        own = {key: value for key, value in recipe.changed.items() if key in plain.defaults}
        designed = design(replace(plain, changed=own), profiles)
        top_hz = designed.backbone.front_end.high_hz if designed.backbone else np.inf
        if any(each.low_hz + each.high_hz > 2 * top_hz for each in profiles):
            account.append(f"{name} was not tried: it hears nothing above {top_hz / 1000:g} kHz.")
        else:
            trials.append(_Trial(designed))
    if not trials:
        raise TrainingError(f"{' '.join(account)} Add the 'train' extra, for a recipe that does.")
    if len(trials) == 1:
        return Choice(trials[0].design, account)
    folds = _deal(entries + library.background, seed)
    for trial in trials:
        _run(trial, trials, library, folds, seed, start_stage)
    if not (shared := min(len(trial.areas) for trial in trials)):
        why = "There were too few recordings to compare recipes, and a pretrained one needs fewest."
        return Choice(trials[0].design, [*account, why])
    figures = [(float(np.mean(t.areas[:shared])), _times_real_time(t.model), t) for t in trials]
    top = max(area for area, _, _ in figures)
    best = max((own for own in figures if own[0] >= top - _TIE), key=lambda own: own[1])[2]
    lines = [
        f"{t.design.recipe.name}{' (chosen)' if t is best else ''}: average precision {area:.3f}; "
        f"scans about {speed:,.0f} times real time on a core; licence: "
        + (
            t.design.backbone.licence.split(",")[0].rstrip(".")
            if t.design.backbone
            else "unrestricted"
        )
        + "."
        for area, speed, t in figures
    ]
    how = f"Compared on {shared} of {_FOLDS} folds by group, with wavelet at half its training."
    return Choice(best.design, [*lines, *account, how])


def _deal(entries: list[Entry], seed: int) -> dict[Entry, int]:
    groups = link_recordings([e.recording for e in entries], [e.fingerprint for e in entries])
    labels = [entry.recording.labels or {BACKGROUND} for entry in entries]
    dealt = assign_folds(labels, groups, folds=_FOLDS, rng=np.random.default_rng(seed))
    return dict(zip(entries, dealt, strict=True))


def _run(
    trial: _Trial,
    trials: list[_Trial],
    library: Library,
    folds: dict[Entry, int],
    seed: int,
    start_stage: Progress,
) -> None:
    advance = start_stage(f"Trying {trial.design.recipe.name}", _FOLDS)
    examples = library.examples(list(folds), trial.design.front_end, is_trial=True)
    for fold in range(_FOLDS):
        seen = [own for entry, own in examples.items() if folds[entry] != fold]
        tested = [entry for entry in folds if folds[entry] == fold]
        trained = {label for e in folds if folds[e] != fold for label in e.recording.labels}
        labels = sorted(trained & {label for e in tested for label in e.recording.labels})
        if any(example.labels for example in seen):
            hasty = replace(trial.design, effort=_TRIAL_SHARE)
            trial.model = learn(seen, hasty, seed=seed, threshold=0.5).model
            if areas := _areas(trial.model, labels, tested, examples):
                trial.areas.append(float(np.mean(areas)))
        advance()
        rivals = [
            np.mean(t.areas[: len(trial.areas)])
            for t in trials
            if t is not trial and t.areas and trial.areas
        ]
        if trial.design.plan and rivals and abs(np.mean(trial.areas) - max(rivals)) > _CLEAR_GAP:
            return


def _areas(
    model: Model, labels: list[str], tested: list[Entry], examples: dict[Entry, Example]
) -> list[float]:
    """By frames of 0.1 s where a label has times, else by files. What cannot be read scores 0."""
    scores = {e: score_example(examples[e], model).values for e in tested if e in examples}
    areas = []
    for label in labels:
        by_frame = not any(label in entry.recording.weak_labels for entry in tested)
        truths, values = [], []
        for entry in tested:
            own, frames = np.zeros(1, np.float32), count_frames(entry.duration_s)
            if entry in scores and label in model.labels:
                own = scores[entry][:, model.labels.index(label)]
            if by_frame:
                truths.append(mark_steps(entry.recording.spans_s(label), frames, FRAME_S))
                values.append(frame_scores(own, model.front_end.step_s, frames, keep_brief=True))
            else:
                truths.append(np.array([label in entry.recording.labels]))
                values.append(own.max(keepdims=True))
        if not (truth := np.concatenate(truths)).all():
            areas.append(average_precision(truth, np.concatenate(values)))
    return areas


def _times_real_time(model: Model | None) -> float:
    assert model is not None
    audio = Audio(
        np.random.default_rng(0).normal(0, 0.1, _TIMED_S * model.rate_hz).astype("f4"),
        model.rate_hz,
    )
    score_without_warnings(audio, model)
    started_s = time.perf_counter()
    score_without_warnings(audio, model)
    return float(f"{_TIMED_S / (time.perf_counter() - started_s):.2g}")
