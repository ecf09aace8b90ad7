"""BirdNET's names in other languages. They lie beside the model, whose file they never change."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from wingbeat.core.atomic import write_atomically
from wingbeat.models.registry import installed_folder

LanguageFiles = tuple[Path, ...]


def installed_languages() -> LanguageFiles:
    """List the label files, each of which is named for its language, as in ``de.txt``."""
    return tuple(sorted(_folder().glob("*.txt")))


def install_languages(label_files: Mapping[str, bytes]) -> None:
    for language, content in label_files.items():
        with write_atomically(_folder() / f"{language}.txt") as file:
            file.write(content)


def read_names(files: LanguageFiles) -> dict[str, set[str]]:
    """Give the common names in all the files, for each scientific name."""
    names = defaultdict(set)
    for path in files:
        for line in path.read_text("utf-8-sig", errors="replace").splitlines():
            scientific, _, common = line.partition("_")
            if common:
                names[scientific].add(common)
    return names


def _folder() -> Path:
    return installed_folder() / "birdnet-labels"
