"""From a user's DATA to examples in memory, with every file accounted for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wingbeat.batch.files import find_audio
from wingbeat.core.errors import AudioError, LabelError, TrainingError
from wingbeat.core.parallel import map_in_threads
from wingbeat.features.front_end import FrontEnd
from wingbeat.runtime import available_cores
from wingbeat.training.corpus import Corpus, LabelledRecording
from wingbeat.training.examples import Example, load_example

# Training sees a few hours of crops in all, so more background than this would go unused.
_MOST_BACKGROUND_FILES = 2000
_MOST_BACKGROUND_S = 4 * 3600.0


@dataclass(frozen=True)
class Job:
    recording: LabelledRecording
    longest_s: float = np.inf


def list_jobs(corpus: Corpus, background: Path | None) -> list[Job]:
    """The labelled recordings, then a spread of those in the background folder."""
    jobs = [Job(recording) for recording in corpus.recordings]
    if background is None:
        return jobs
    if not background.is_dir():
        raise TrainingError(f"{background} is not a folder. Give a folder of recordings.")
    found = find_audio([background])
    corpus.problems += found.problems
    labelled = {recording.path.resolve() for recording in corpus.recordings}
    files = [file for file in found.files if file.resolve() not in labelled]
    spread = files[:: max(1, -(-len(files) // _MOST_BACKGROUND_FILES))]
    if len(spread) < len(files):
        corpus.notes.append(f"{len(spread)} of the {len(files)} background recordings were used.")
    return jobs + [
        Job(LabelledRecording(file, [], str(file)), _MOST_BACKGROUND_S / len(spread))
        for file in spread
    ]


def load_examples(
    jobs: list[Job], front_end: FrontEnd, corpus: Corpus, advance: Callable[[], None]
) -> list[Example]:
    """Load what can be loaded, and add the rest to the corpus's problems."""

    def load(job: Job) -> Example | str:
        try:
            return load_example(job.recording, front_end, longest_s=job.longest_s)
        except (AudioError, LabelError) as error:
            return str(error)

    examples = []
    for result in map_in_threads(load, jobs, threads=available_cores()):
        if isinstance(result, str):
            corpus.problems.append(result)
        else:
            examples.append(result)
            corpus.notes += result.notes
        advance()
    return examples
