"""What other tools' users mean by ``Noise``, ``-wren``, ``wren,dove`` and ``fish?``."""

import re
from collections.abc import Iterable
from dataclasses import replace

from wingbeat.core.events import BACKGROUND, UNKNOWN, Annotation
from wingbeat.core.wording import some
from wingbeat.formats.text import label_key

_NON_EVENTS = frozenset({"noise", "other", "silence"})  # as BirdNET-Analyzer has them
_AND = re.compile(r"\s*[,;+&|]\s*")
_TIGHT_COMMAS = re.compile(r"[^,]*[^,\s](,[^,\s][^,]*)+")
_DOUBT = re.compile(r"^\?+\s*|\s*(\?+|\(\?+\))$")
_NEGATIVE = re.compile(r"-(?=[^\W\d])")


def find_background_folders(names: set[str], labels: set[str], notes: list[str]) -> set[str]:
    """Give the folders that hold no target, as BirdNET-Analyzer means their names.

    ``labels`` are those in label files. With no other class, a folder called noise is one.
    """
    negatives = {name for name in names if all(map(_NEGATIVE.match, _AND.split(name)))}
    non_events = {name for name in names if label_key(name) in _NON_EVENTS}
    others = {label_key(name) for name in (names - negatives - non_events) | labels}
    if not others - {BACKGROUND}:
        return set()
    labelled = set(map(label_key, labels))
    found = {name for name in negatives | non_events if label_key(name) not in labelled}
    if found:
        notes.append(
            f"These folders were taken as background, as BirdNET-Analyzer means them: "
            f"{_quoted(found)}. To have one as a class, give it another name."
        )
    return found


def class_keys(label: str) -> set[str]:
    """Give the keys of all the classes that a label may name."""
    return {label_key(_DOUBT.sub("", part)) for part in [label, *_AND.split(label)]}


def apply_conventions(annotations: list[Annotation], notes: list[str]) -> list[Annotation]:
    """Give one annotation for each class that is meant, and say what was taken for what."""
    labels = sorted({annotation.label for annotation in annotations})
    known = {label_key(_DOUBT.sub("", label)) for label in labels if not _AND.search(label)}
    parts = {label: _split(label, known - {""}) for label in labels}
    all_parts = {part for label in labels for part in parts[label]}
    known |= set(map(label_key, all_parts))
    meanings = {part: _meaning(part, known) for part in all_parts}
    notes += _describe(parts, meanings, known)

    meant = []
    doubted: list[Annotation] = []
    for annotation in annotations:
        for part in parts[annotation.label]:
            if meanings[part] == UNKNOWN and not annotation.span_s:
                doubted.append(replace(annotation, label=part))
            elif meanings[part] == annotation.label:
                meant.append(annotation)
            else:
                meant.append(replace(annotation, label=meanings[part]))
    return _without_doubted_files(meant, doubted, notes)


def _split(label: str, known: set[str]) -> list[str]:
    """Divide a label only where the other labels show that its parts are classes."""
    parts = [part for part in _AND.split(label) if part]
    names = [_DOUBT.sub("", part).removeprefix("-") for part in parts]
    are_known = [label_key(name) in known for name in names]
    is_a_list = all(are_known) or (any(are_known) and _TIGHT_COMMAS.fullmatch(label))
    return parts if len(parts) > 1 and is_a_list else [label]


def _meaning(label: str, known: set[str]) -> str:
    if _DOUBT.search(label):
        return UNKNOWN
    if _NEGATIVE.match(label) and label_key(label[1:]) in known:
        return BACKGROUND
    return label


def _describe(parts: dict[str, list[str]], meanings: dict[str, str], known: set[str]) -> list[str]:
    classes = [label for label, meaning in meanings.items() if meaning == label]
    labels_by_note = {
        "Each of these was taken as several classes: {}. If it is one, leave out the mark "
        "between its words.": [label for label in parts if len(parts[label]) > 1],
        "Each of these was taken as one class: {}. If it means several, give each class a row, a "
        "box or a folder of its own.": [label for label in classes if _may_be_list(label, known)],
        "These were taken as doubtful, so they teach nothing, like '?': {}. If one is certain, "
        "remove its question mark.": [
            label for label in meanings if meanings[label] == UNKNOWN != label
        ],
        "These were taken as background, since a minus means that the class is absent: {}.": [
            label for label in meanings if meanings[label] == BACKGROUND != label
        ],
        "Each of these was taken as a class to detect: {}. If it means that no target is there, "
        "call it 'background'.": [
            label for label in classes if label_key(label) in _NON_EVENTS or _NEGATIVE.match(label)
        ],
    }
    return [note.format(_quoted(labels)) for note, labels in labels_by_note.items() if labels]


def _may_be_list(label: str, known: set[str]) -> bool:
    words = re.split(r"[+&|/]| and | or ", label)
    names_a_class = len(words) > 1 and any(label_key(word) in known for word in words)
    return names_a_class or "," in label or ";" in label


def _without_doubted_files(
    annotations: list[Annotation], doubted: list[Annotation], notes: list[str]
) -> list[Annotation]:
    """Leave out each file that may hold a class anywhere. It would teach that it does not."""
    if not doubted:
        return annotations
    everywhere = {(box.file, label_key(box.label)) for box in annotations if not box.span_s}
    files = {
        doubt.file
        for doubt in doubted
        if doubt.file and (doubt.file, label_key(_DOUBT.sub("", doubt.label))) not in everywhere
    }
    if files:
        names = some(sorted(file.name for file in files))
        notes.append(f"Recordings with a doubtful label and no times were not used: {names}.")
    return [annotation for annotation in annotations if annotation.file not in files]


def _quoted(labels: Iterable[str]) -> str:
    return ", ".join(map(repr, sorted(labels)))
