"""Rebuild the built-in mosquito model and its card: python -m scripts.mosquito.build.

A quick scout picks out confusing sounds. Then four models are trained, one to ship and three that
each lack a kind of microphone.
"""

import argparse
import csv
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import torch

from benchmarks.common import DATA, report
from wingbeat import Model
from wingbeat.audio.fingerprint import fingerprint
from wingbeat.core.runtime import available_cores
from wingbeat.models.card import Card, ClassReport
from wingbeat.models.registry import BUILT_IN_FOLDER
from wingbeat.models.training_fingerprints import pack_training_fingerprints

from .judge import (
    CLIPS,
    THRESHOLDS,
    Figures,
    generated_sounds,
    microphones,
    on_new_microphone,
    other_sounds,
)
from .material import confusing_labels, generated_labels, real_labels
from .recipe import SCOUT_STEPS, THRESHOLD, at_threshold, train_mosquito


def make_card(model: Model, new_microphones: Figures, quiet: Figures) -> Card:
    findings = [
        f"Trained without {name}, it found the insect in {figures['files_found']} of "
        f"{figures['files']} such recordings, and in {figures['stretch_recall']:.0%} of their 10 s "
        "stretches."
        for name, figures in new_microphones.items()
    ]
    findings += [
        f"False events in {figures['minutes']:.0f} minutes of real {name}: {figures['events']}."
        for name, figures in quiet.items()
    ]
    fired = ", ".join(f"{name} {count}" for name, count in generated_sounds(model).items())
    findings.append(f"Generated 10 s clips with a false event, of {CLIPS} a kind: {fired}.")
    real = len({row.file for row in real_labels(DATA) if row.label == "mosquito"})
    files = int(sum(figures["files"] for figures in new_microphones.values()))
    found = int(sum(figures["files_found"] for figures in new_microphones.values()))
    with (DATA / "esc10/credits.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if "Sampling" not in row["licence"]]
    recordists = sorted({row["recordist"] for row in rows}, key=str.casefold)
    return Card(
        description="Hears that a mosquito is flying near the microphone, but not which species.",
        data=[
            "Caged Culex quinquefasciatus with timed labels, less seven doubtful recordings.",
            "Phone recordings of 12 species, with one label a file.",
            "ESC-10 as background, less its two Sampling+ clips, some also at other speeds.",
            "Generated birds, frogs, howls, speech, engines, bells, music, alarms, hum, weather "
            "and wingbeats, half of them through a codec.",
            *model.card.data,
        ],
        # The trainer's own figures count generated audio, which would flatter the model.
        classes=[ClassReport("mosquito", real, files, "files", recall=round(found / files, 3))],
        findings=findings,
        limits=[
            "The real insects were recorded at close range, most in cages. Recall in the open is "
            "unmeasured.",
            "The phone recordings have no times, so some of their 10 s stretches hold no flight.",
            "Held tones, such as sirens, long notes and far engines, sometimes set it off.",
            "Flies, bees and midges sound alike and were never tested; nor were real frogs.",
            "The threshold favours silence over faint insects. --threshold 0.6 finds more, with "
            "more false events.",
            "Flights under 0.4 s are not reported.",
        ],
        credits=[
            "Cage recordings and labels: Kiskin et al. and the HumBug team, "
            "doi:10.1007/s00521-018-3626-7 (MIT; CC BY 4.0 in HumBugDB).",
            "Phone recordings: Mukundarajan et al., eLife 2017, doi:10.5061/dryad.98d7s (CC0).",
            "Speech: generated with eSpeak NG and with Piper's ljspeech, john and cori voices.",
            "ESC-10: K. J. Piczak, doi:10.1145/2733373.2806390 (CC BY 3.0), from Freesound clips "
            f"by {', '.join(recordists)}.",
        ],
        licence="CC BY 4.0: keep the credits above with the model.",
    )


def real_fingerprints(model: Model) -> bytes:
    """Leave out the generated audio, which nobody will test on, and which would double the file."""
    files = {row.file for row in real_labels(DATA)}
    groups_only = replace(model.training_fingerprints, fingerprints=[])
    return pack_training_fingerprints(map(fingerprint, files), [], groups_only)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generated", type=Path, help="keep the generated audio in this folder")
    arguments = parser.parse_args()
    left_out = microphones(DATA)
    workers = ProcessPoolExecutor(
        min(4, available_cores()), get_context("spawn"), torch.set_num_threads, (1,)
    )
    with tempfile.TemporaryDirectory() as scratch, workers as pool:
        folder = arguments.generated or Path(scratch)
        labels = generated_labels(DATA, folder, pool.map)
        # The scout meets no real mosquito, so none can leak through it into a held-out figure.
        labels += confusing_labels(train_mosquito(labels, SCOUT_STEPS), folder, pool.map)
        labels += real_labels(DATA)
        parts = [[row for row in labels if row.file not in files] for files in left_out.values()]
        model, *partial_models = pool.map(train_mosquito, [labels, *parts])
    quiet = {}
    new_microphones = {}
    for threshold in THRESHOLDS:
        quiet[threshold] = other_sounds(at_threshold(model, threshold), DATA)
        new_microphones[threshold] = {
            name: on_new_microphone(at_threshold(partial_model, threshold), files, DATA)
            for partial_model, (name, files) in zip(partial_models, left_out.items(), strict=True)
        }
    card = make_card(model, new_microphones[THRESHOLD], quiet[THRESHOLD])
    manifest = replace(model.manifest, card=card)
    shipped = Model(manifest, model.graph, packed_fingerprints=real_fingerprints(model))
    shipped.save(BUILT_IN_FOLDER / "mosquito.wingbeat")
    report("built-in-mosquito", {"new_microphones": new_microphones, "other_sounds": quiet})


if __name__ == "__main__":
    main()
