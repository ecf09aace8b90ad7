"""What a saved model can fairly be tested on: the classes it knows, in recordings new to it."""

from wingbeat.audio.fingerprint import find_copies
from wingbeat.core.errors import TrainingError
from wingbeat.core.wording import some
from wingbeat.evaluation.cross_validation import CrossValidation
from wingbeat.models.model import Model
from wingbeat.training.datasets.dataset import MAX_CLASSES, DatasetItem


def scorable_labels(validation: CrossValidation, model: Model) -> list[str]:
    """Give the model's labels as the dataset spells them. Some must be the dataset's."""
    labels = sorted(validation.spellings(model.labels).values())
    unknown = [label for label in validation.labels if label not in labels]
    if unknown and len(unknown) == len(validation.labels):
        raise TrainingError(
            f"{model.name} finds {some(labels)}, but the labels name {some(unknown)}. "
            "Give the classes the model's names, or call them 'background'."
        )
    if unknown:
        validation.notes.append(
            f"{model.name} does not know {some(unknown)}, which are not judged."
        )
    # Thousands of classes that nobody labelled would bury those that can be tested.
    if len(labels) > MAX_CLASSES:
        return [label for label in labels if label in validation.labels]
    return labels


def seen_items(validation: CrossValidation, model: Model) -> set[DatasetItem]:
    """Give the recordings that the model was trained on, and all others of their groups."""
    trained_on = model.training_fingerprints
    if trained_on is None:
        validation.notes.append(
            f"{model.name} does not say what it was trained on. Make sure that it was not "
            "these recordings."
        )
        return set()
    items = validation.items
    copies = find_copies([item.fingerprint for item in items], trained_on.fingerprints)
    seen_groups = set()
    for item, copy in zip(items, copies, strict=True):
        group_name = item.recording.group
        if copy is not None or (group_name and trained_on.has_group(group_name)):
            seen_groups.add(validation.groups[item])
    return {item for item in items if validation.groups[item] in seen_groups}


def scorable_items(
    validation: CrossValidation, model: Model, *, include_seen: bool
) -> list[DatasetItem]:
    """Give the recordings that are new to the model, or all if the user insists."""
    seen = seen_items(validation, model)
    overlap = (
        f"{model.name} was trained on {len(seen)} of the {len(validation.items)} recordings, "
        "on copies of them or on their groups"
    )
    if seen and include_seen:
        validation.notes.append(f"{overlap}. They are included, so these figures are too good.")
    elif len(seen) == len(validation.items):
        raise TrainingError(
            f"{overlap}, so none is left for a fair test. Give other recordings, test its recipe "
            f"with --recipe {model.manifest.recipe}, or insist with --include-seen."
        )
    elif seen:
        validation.notes.append(f"{overlap}. Those are left out.")
    return [item for item in validation.items if include_seen or item not in seen]
