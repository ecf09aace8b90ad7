"""Errors meant for users: each names the thing, the cause and the remedy."""


class WingbeatError(Exception):
    """Something that the user can put right. The command line prints it without a traceback."""


class AudioError(WingbeatError):
    """A recording cannot be read, or does not suit the model."""


class LabelError(WingbeatError):
    """Labels cannot be read, or do not fit their audio."""


class ModelError(WingbeatError):
    """A model cannot be found, read or run."""


class TrainingError(WingbeatError):
    """Training cannot start or cannot give a model."""


class OutputError(WingbeatError):
    """A result cannot be written."""


class WingbeatWarning(UserWarning):
    """The work went on, but the user should know something about an input."""
