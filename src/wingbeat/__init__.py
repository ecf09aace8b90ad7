"""Train a detector from a few labelled recordings, and find the animal in new ones."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wingbeat.audio.source import read_audio as read_audio
    from wingbeat.batch.catalogue import Recording as Recording
    from wingbeat.batch.exporting import export as export
    from wingbeat.batch.rescoring import rescore as rescore
    from wingbeat.batch.scan import inspect as inspect
    from wingbeat.batch.scan import scan as scan
    from wingbeat.batch.scan import scan_to_folder as scan_to_folder
    from wingbeat.batch.similar import similar as similar
    from wingbeat.core.errors import WingbeatError as WingbeatError
    from wingbeat.core.errors import WingbeatWarning as WingbeatWarning
    from wingbeat.core.events import Annotation as Annotation
    from wingbeat.core.events import Detection as Detection
    from wingbeat.core.signals import Audio as Audio
    from wingbeat.core.signals import Scores as Scores
    from wingbeat.features.fourier import stft as stft
    from wingbeat.features.mel import mfcc as mfcc
    from wingbeat.features.patches import handcrafted as handcrafted
    from wingbeat.features.wavelet import Scalogram as Scalogram
    from wingbeat.features.wavelet import scalogram as scalogram
    from wingbeat.formats.labels import read_labels as read_labels
    from wingbeat.inference.api import classify as classify
    from wingbeat.inference.api import detect as detect
    from wingbeat.inference.api import score as score
    from wingbeat.inference.best_label import Classification as Classification
    from wingbeat.models.model import Model as Model
    from wingbeat.models.pretrained.installing import pull_model as pull_model
    from wingbeat.models.registry import list_models as list_models
    from wingbeat.models.registry import load_model as load_model
    from wingbeat.reports.evaluation.explanation import Explanation as Explanation
    from wingbeat.reports.evaluation.report import Agreement as Agreement
    from wingbeat.reports.evaluation.report import Comparison as Comparison
    from wingbeat.reports.evaluation.report import Evaluation as Evaluation
    from wingbeat.reports.evaluation.tuning import Tuning as Tuning
    from wingbeat.reports.survey.page import report as report
    from wingbeat.review.adoption import adopt as adopt
    from wingbeat.review.adoption import retrain as retrain
    from wingbeat.review.adoption import roll_back as roll_back
    from wingbeat.review.calibrating import calibrate as calibrate
    from wingbeat.training.recipes.registry import list_recipes as list_recipes
    from wingbeat.training.recipes.registry import recipe_settings as recipe_settings
    from wingbeat.workflows.agreement import agreement as agreement
    from wingbeat.workflows.evaluate import compare as compare
    from wingbeat.workflows.evaluate import evaluate as evaluate
    from wingbeat.workflows.explain import explain as explain
    from wingbeat.workflows.fetching.xeno_canto import fetch_xeno_canto as fetch_xeno_canto
    from wingbeat.workflows.listening.listen import listen as listen
    from wingbeat.workflows.plot import plot_classes as plot_classes
    from wingbeat.workflows.plot import plot_filters as plot_filters
    from wingbeat.workflows.plot import plot_recording as plot_recording
    from wingbeat.workflows.plot_detections import plot_detections as plot_detections
    from wingbeat.workflows.train import train as train
    from wingbeat.workflows.tune import tune as tune

if not TYPE_CHECKING:
    import ast

    with open(__file__) as _source:  # noqa: PTH123
        _HOMES = {
            alias.name: node.module
            for node in ast.walk(ast.parse(_source.read()))
            if isinstance(node, ast.ImportFrom) and node.module.startswith("wingbeat")
            for alias in node.names
        }
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'wingbeat' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
