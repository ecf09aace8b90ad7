"""What every reader of results is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wingbeat.core.progress import Progress, no_progress


@dataclass(frozen=True)
class ImportOptions:
    """``media`` is the folder of audio or pictures. ``columns`` gives a heading for a meaning."""

    run: Path
    media: Path | None = None
    deployments: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    progress: Progress = no_progress
