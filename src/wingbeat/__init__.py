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
    from wingbeat.experiments.evaluating import compare as compare
    from wingbeat.experiments.evaluating import evaluate as evaluate
    from wingbeat.experiments.explaining import Explanation as Explanation
    from wingbeat.experiments.explaining import explain as explain
    from wingbeat.experiments.labellers import agreement as agreement
    from wingbeat.experiments.outcomes import Agreement as Agreement
    from wingbeat.experiments.outcomes import Comparison as Comparison
    from wingbeat.experiments.outcomes import Evaluation as Evaluation
    from wingbeat.experiments.pictures import plot_classes as plot_classes
    from wingbeat.experiments.pictures import plot_recording as plot_recording
    from wingbeat.experiments.tuning import Tuning as Tuning
    from wingbeat.experiments.tuning import tune as tune
    from wingbeat.features.fourier import stft as stft
    from wingbeat.features.mel import mfcc as mfcc
    from wingbeat.features.patches import handcrafted as handcrafted
    from wingbeat.features.wavelet import Scalogram as Scalogram
    from wingbeat.features.wavelet import scalogram as scalogram
    from wingbeat.fetching.xeno_canto import fetch_xeno_canto as fetch_xeno_canto
    from wingbeat.formats.labels import read_labels as read_labels
    from wingbeat.inference.api import classify as classify
    from wingbeat.inference.api import detect as detect
    from wingbeat.inference.api import score as score
    from wingbeat.inference.best_label import Classification as Classification
    from wingbeat.live.listening import listen as listen
    from wingbeat.models.model import Model as Model
    from wingbeat.models.registry import list_models as list_models
    from wingbeat.models.registry import load_model as load_model
    from wingbeat.plots.detections import plot_detections as plot_detections
    from wingbeat.plots.filters import plot_filters as plot_filters
    from wingbeat.pretrained.installing import pull_model as pull_model
    from wingbeat.reporting.page import report as report
    from wingbeat.review.adoption import adopt as adopt
    from wingbeat.review.adoption import retrain as retrain
    from wingbeat.review.adoption import roll_back as roll_back
    from wingbeat.review.calibrating import calibrate as calibrate
    from wingbeat.training.recipes import list_recipes as list_recipes
    from wingbeat.training.recipes import recipe_settings as recipe_settings
    from wingbeat.training.trainer import train as train

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    "audio.source": ["read_audio"],
    "batch.catalogue": ["Recording"],
    "batch.exporting": ["export"],
    "batch.rescoring": ["rescore"],
    "batch.similar": ["similar"],
    "pretrained.installing": ["pull_model"],
    "batch.scan": ["inspect", "scan", "scan_to_folder"],
    "core.errors": ["WingbeatError", "WingbeatWarning"],
    "core.events": ["Annotation", "Detection"],
    "core.signals": ["Audio", "Scores"],
    "experiments.evaluating": ["compare", "evaluate"],
    "experiments.explaining": ["Explanation", "explain"],
    "experiments.labellers": ["agreement"],
    "experiments.outcomes": ["Agreement", "Comparison", "Evaluation"],
    "experiments.pictures": ["plot_classes", "plot_recording"],
    "experiments.tuning": ["Tuning", "tune"],
    "features.fourier": ["stft"],
    "features.mel": ["mfcc"],
    "features.patches": ["handcrafted"],
    "features.wavelet": ["Scalogram", "scalogram"],
    "fetching.xeno_canto": ["fetch_xeno_canto"],
    "formats.labels": ["read_labels"],
    "inference.api": ["classify", "detect", "score"],
    "inference.best_label": ["Classification"],
    "live.listening": ["listen"],
    "models.model": ["Model"],
    "models.registry": ["list_models", "load_model"],
    "plots.detections": ["plot_detections"],
    "plots.filters": ["plot_filters"],
    "reporting.page": ["report"],
    "review.adoption": ["adopt", "retrain", "roll_back"],
    "review.calibrating": ["calibrate"],
    "training.recipes": ["list_recipes", "recipe_settings"],
    "training.trainer": ["train"],
}

if not TYPE_CHECKING:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"wingbeat.{home}"), name)
        raise AttributeError(f"module 'wingbeat' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
