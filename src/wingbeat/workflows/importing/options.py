"""What every reader of results is given."""

from dataclasses import dataclass, field
from pathlib import Path

from wingbeat.core.progress import Progress, no_progress
from wingbeat.project.folder.camera_index import CameraEntry


@dataclass(frozen=True)
class ImportOptions:
    """``media`` is the folder of audio or pictures. ``cameras`` are those read so far, by name."""

    run: Path
    media: Path | None = None
    deployments: Path | None = None
    progress: Progress = no_progress
    cameras: dict[str, CameraEntry] = field(default_factory=dict)
