"""Models that are known by name."""

from os import PathLike
from pathlib import Path

from wingbeat.core.errors import ModelError
from wingbeat.models.model import Model, read_model

DEFAULT_MODEL = "mosquito"
BUILT_IN_FOLDER = Path(__file__).parent / "builtin"

ModelLike = Model | str | PathLike[str]


def list_models() -> list[str]:
    """The names that `load_model` accepts."""
    return sorted(path.stem for path in BUILT_IN_FOLDER.glob("*.wingbeat"))


def load_model(model: ModelLike | None = None) -> Model:
    """Open a model by path or by name; with neither, the built-in mosquito model.

    A file wins over a name, so a model that a user saved as ``mosquito`` is the one they get.
    """
    if isinstance(model, Model):
        return model
    if model is not None and Path(model).is_file():
        return read_model(Path(model))
    name = DEFAULT_MODEL if model is None else str(model)
    if name in list_models():
        return read_model(BUILT_IN_FOLDER / f"{name}.wingbeat")
    raise ModelError(
        f"There is no model file or model name {name!r}. Give a file made by 'wingbeat train', "
        f"or one of: {', '.join(list_models())}."
    )
