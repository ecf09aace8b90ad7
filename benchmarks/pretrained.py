"""BirdNET and heads on it: python -m benchmarks.pretrained [PART...].

Run ``wingbeat models pull birdnet`` first. ``rescoring`` needs the model that ``strangers`` leaves.
"""

import sys
import tempfile
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import wingbeat
from benchmarks.common import DATA, RESULTS, report
from benchmarks.large_runs import make_run, real_result
from benchmarks.scanning import bird_minutes, run, write_wavs
from wingbeat.audio.listing import list_files
from wingbeat.inference.best_label import best_label
from wingbeat.training.datasets.corpus import read_corpus
from wingbeat.training.datasets.dataset import Dataset
from wingbeat.training.datasets.examples import Example, score_example
from wingbeat.training.datasets.profiles import SoundProfile
from wingbeat.training.fit import fit_model
from wingbeat.training.recipes.registry import find_recipe

FOLDS, SHOTS, DRAWS = "12345", (1, 2, 5, 10), 2
HEAD = RESULTS / "garden-birds-birdnet.wingbeat"


@cache
def designed():
    return find_recipe("birdnet").design([SoundProfile(200, 8000, 0, 1, 48000)])


@cache
def examples(name: str) -> list[Example]:
    dataset = Dataset(read_corpus(DATA / name))
    return list(dataset.examples(dataset.items, designed().front_end).values())


def head(seen: list[Example]) -> wingbeat.Model:
    return fit_model(seen, replace(designed(), effort=0.5), seed=0, threshold=0.5).model


def sides(name: str, fold: str) -> list[list[Example]]:
    return [[e for e in examples(name) if (e.recording.fold == fold) == side] for side in (0, 1)]


def right(model: wingbeat.Model, tested: list[Example]) -> float:
    return np.mean([best_label([score_example(e, model)]).label in e.labels for e in tested])


def plain(seen: list[Example], tested: list[Example]) -> float:
    """Logistic regression on each file's mean embedding."""
    x, y = (
        ([[e.features.embeddings.mean(axis=0) for e in own] for own in (seen, tested)]),
        [min(e.labels) for e in seen],
    )
    return (
        LogisticRegression(max_iter=500).fit(x[0], y).score(x[1], [min(e.labels) for e in tested])
    )


def accuracy() -> dict:
    figures = {}
    for name in ("garden-birds", "esc10"):
        by_fold = [(right(head(a), b), plain(a, b)) for a, b in (sides(name, f) for f in FOLDS)]
        figures[name] = {"all": np.mean(by_fold, axis=0).tolist(), "fold 5": by_fold[-1]}
        for shots in SHOTS:
            pairs, rng = [], np.random.default_rng(0)
            for seen, tested in (sides(name, fold) for fold in FOLDS * DRAWS):
                mixed, labels = rng.permutation(seen), sorted({min(e.labels) for e in seen})
                few = [e for k in labels for e in [e for e in mixed if k in e.labels][:shots]]
                pairs.append((right(head(few), tested), plain(few, tested)))
            figures[name][shots] = np.mean(pairs, axis=0).tolist()
    return figures


def strangers() -> dict:
    def fired(model: wingbeat.Model, example: Example) -> set[str]:
        peaks = score_example(example, model).values.max(axis=0)
        return {
            k
            for k, peak in zip(model.labels, peaks, strict=True)
            if peak >= model.rule.thresholds[k]
        }

    species = sorted({min(e.labels) for e in examples("garden-birds")})
    # A recording counts as a stranger's only if its labellers heard none of the garden birds in it.
    doubtful = {k.replace("_", " ") for k in species} | {
        "Oiseau sp.",
        "Other",
        "Philloscopus collybita",
    }
    others = {
        "other birds": [e for e in examples("night-birds") if not e.labels & doubtful],
        "dogs and cocks": [e for e in examples("esc10") if e.labels & {"dog", "rooster"}],
        "mosquitoes": examples("mosquito-phones"),
    }
    found, fires = [], {name: [] for name in [*others, "garden birds left out"]}
    for number, fold in enumerate(FOLDS):
        seen, tested = sides("garden-birds", fold)
        model = fit_model(seen, designed(), seed=0).model
        found += [bool(fired(model, e) & e.labels) for e in tested]
        for name, own in others.items():
            fires[name] += [bool(fired(model, e)) for e in own]
        left_out = set(species[number :: len(FOLDS)])
        fewer = fit_model([e for e in seen if not e.labels & left_out], designed(), seed=0).model
        absent = [e for e in examples("garden-birds") if e.labels & left_out]
        fires["garden birds left out"] += [bool(fired(fewer, e)) for e in absent]
    model.save(HEAD)
    counts = {name: len(own) for name, own in others.items()}
    return {
        "found": np.mean(found),
        "fires": {k: np.mean(v) for k, v in fires.items()},
        "of": counts,
    }


def agreement() -> dict:
    """With the birdnet package, on every window of the real 48 kHz recordings."""
    import soundfile

    from benchmarks.birdnet_peer import peer_model

    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted((DATA / "night-birds").glob("*.ogg")):
            soundfile.write(
                Path(scratch, f"{path.stem}.wav"), wingbeat.read_audio(path).samples, 48000
            )
        files, model = sorted(Path(scratch).iterdir()), wingbeat.load_model("birdnet")
        theirs = peer_model().predict(
            files, top_k=None, default_confidence_threshold=None, n_workers=2
        )
        errors = []
        for name, ids, values in zip(
            theirs.inputs, theirs.species_ids, theirs.species_probs, strict=True
        ):
            ours = wingbeat.score(name, model).values
            errors += (
                np.abs(
                    np.take_along_axis(ours, ids[: len(ours)].astype(int), 1) - values[: len(ours)]
                )
                .max(axis=1)
                .tolist()
            )
    return {"windows": len(errors), "largest_difference": f"{max(errors):.2g}"}


def rescoring() -> dict:
    """The run holds 100 hours in files of a minute, whose embeddings repeat those of real ones."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, model = Path(scratch), wingbeat.load_model("birdnet")
        listing = list_files(write_wavs(folder / "audio", (sound := bird_minutes()), len(sound), 1))
        real = [real_result(file, model) for file in listing.files]
        first = listing.files[0]
        results = (
            (
                replace(first, name=f"{n}.wav", location=f"{first.location}{n}"),
                replace(real[n % len(real)], digest=str(n)),
            )
            for n in range(6000)
        )
        make_run(folder / "run", model, results)
        clip = sorted((DATA / "garden-birds").rglob("*.ogg"))[0]
        rescore = ("-m", "wingbeat", "rescore", folder / "run", "--model", HEAD, "--output")
        return {
            "rescore_s": np.median([run(*rescore, folder / f"new-{n}")[0] for n in range(3)]),
            "similar_s": np.median(
                [run("-m", "wingbeat", "similar", clip, folder / "run")[0] for _ in range(3)]
            ),
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore", wingbeat.WingbeatWarning)
    for part in (accuracy, strangers, agreement, rescoring):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            report(f"pretrained-{part.__name__}", part())
