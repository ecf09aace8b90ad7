"""What every reader of results is given."""

from dataclasses import dataclass
from pathlib import Path

from wingbeat.core.progress import Progress, no_progress


@dataclass(frozen=True)
class ImportOptions:
    """``media`` is the folder of audio or pictures."""

    run: Path
    media: Path | None = None
    deployments: Path | None = None
    progress: Progress = no_progress
