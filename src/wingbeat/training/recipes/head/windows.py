"""What the labels say of each window of embeddings."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.errors import ModelError
from wingbeat.core.recording import Span
from wingbeat.core.signals import Floats
from wingbeat.features.embedder import Embedder
from wingbeat.models.model import Model
from wingbeat.training.datasets.corpus import UNNAMED
from wingbeat.training.datasets.examples import Example

MOST_WINDOWS = 40_000
_NOISE_SLOPES = (0, 0.25, 0.5, 0.75, 1, 1.25)
_NOISE_TOPS_HZ = (4000, 11000, 1e6)


@dataclass(frozen=True)
class Windows:
    """``targets`` is ``[window, label]``. Where ``weak`` is set too, the label is only somewhere
    in the window's ``recording``. Generated noise has the recording -1.
    """

    embeddings: Floats
    targets: Floats
    weak: NDArray[np.bool_]
    recording: NDArray[np.intp]

    def packed(self, rows: NDArray[np.intp]) -> bytes:
        """Keep some rows, without the noise, as arrays one after another."""
        rows, file = rows[self.recording[rows] >= 0], io.BytesIO()
        for array in (self.embeddings.astype("f2"), self.targets > 0, self.weak, self.recording):
            np.save(file, array[rows])
        return file.getvalue()


def with_lessons(windows: Windows, labels: list[str], before: Model) -> Windows:
    """Add what an earlier head learnt from. Its recordings are numbered after the new ones."""
    file, columns = io.BytesIO(before.lessons), [labels.index(label) for label in before.labels]
    try:
        embeddings, own_targets, own_weak, recording = (np.load(file) for _ in range(4))
        targets, weak = (np.zeros((len(recording), len(labels)), kind) for kind in ("f4", "?"))
        targets[:, columns], weak[:, columns] = own_targets, own_weak
        recording = np.unique(recording, return_inverse=True)[1] + windows.recording.max() + 1
        earlier = embeddings.astype(np.float32), targets, weak, recording
        return Windows(*map(np.concatenate, zip(vars(windows).values(), earlier, strict=True)))
    except (ValueError, EOFError, MemoryError) as error:
        raise ModelError(
            f"{before.name}'s record of its training is damaged. Train it again."
        ) from error


def label_windows(
    examples: list[Example],
    labels: list[str],
    front_end: Embedder,
    noise: Floats,
    seed: int,
) -> Windows:
    columns, parts = {label: column for column, label in enumerate(labels)}, []
    # Long recordings of nothing in particular must not crowd out the rest.
    share, rng = max(20, MOST_WINDOWS // len(examples)), np.random.default_rng(seed)
    for number, example in enumerate(examples):
        targets = np.zeros((example.steps, len(labels)), np.float32)
        weak = np.zeros(targets.shape, bool)
        sounding = front_end.sounding(example.power)
        unnamed = _holding(example.recording.spans_s(UNNAMED), example.steps, front_end.step_s)
        usable = sounding & (unnamed == 0)
        for label in example.timed:
            held = _holding(example.recording.spans_s(label), example.steps, front_end.step_s)
            targets[:, columns[label]] = clear = (held > 0) & (held >= min(0.3, held.max()))
            usable &= (held == 0) | clear  # a sliver is neither
        for label in example.untimed:
            targets[:, columns[label]] = weak[:, columns[label]] = 1
        kinds = (usable & (targets.any(axis=1) == is_target) for is_target in (True, False))
        kept = np.sort(np.concatenate([rng.permutation(np.flatnonzero(k))[:share] for k in kinds]))
        for label in example.timed:  # one heard only in doubtful company must still be learnt
            if not (own := targets[:, columns[label]] > 0)[kept].any():
                kept = np.union1d(kept, np.flatnonzero(own & sounding)[:share])
        parts.append((example.power.T[kept], targets[kept], weak[kept], np.full(len(kept), number)))
    nothing = np.zeros((len(noise), len(labels)), np.float32)
    parts.append((noise, nothing, nothing > 0, np.full(len(noise), -1)))
    return Windows(*(np.concatenate(own) for own in zip(*parts, strict=True)))


def noise_embeddings(front_end: Embedder) -> Floats:
    """Hiss and rumble, so that even a model that was given no background has met some."""
    rng, hz = np.random.default_rng(0), np.fft.rfftfreq(front_end.hop, 1 / front_end.rate_hz)
    shapes = [(hz < top) / (hz + 50) ** slope for slope in _NOISE_SLOPES for top in _NOISE_TOPS_HZ]
    sounds = [
        np.fft.irfft(np.fft.rfft(rng.normal(size=front_end.hop)) * shape, front_end.hop)
        for shape in shapes
    ]
    samples = np.concatenate([0.05 * sound / sound.std() for sound in sounds])
    return front_end.power(samples.astype(np.float32)).T


def _holding(spans_s: list[Span], steps: int, step_s: float) -> NDArray[np.float64]:
    """How much of a call each window holds, or of the window the call fills, whichever is more."""
    held = np.zeros(steps)
    for start_s, end_s in spans_s:
        end_s = max(end_s, start_s + 1e-3)
        touched = np.arange(
            min(int(start_s / step_s), steps - 1), min(int(end_s / step_s) + 1, steps)
        )
        shared_s = np.minimum(end_s, (touched + 1) * step_s) - np.maximum(start_s, touched * step_s)
        held[touched] = np.maximum(held[touched], shared_s / min(end_s - start_s, step_s))
    return held
