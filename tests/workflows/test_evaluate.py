import threading

import pytest

import wingbeat
from wingbeat import WingbeatError, WingbeatWarning
from wingbeat.core.errors import CancelledError
from wingbeat.core.progress import cancellable

QUICK = "nb-mfcc"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"folds": 11}, "11 folds need as many groups"),
        ({"folds": 3, "repeats": 2}, "Choose one way"),
        ({"test_share": 50}, "between 0 and 1"),
        ({"threshold": 2}, "impossible"),
        ({"model": "mosquito"}, "tested as it is"),
        ({"model": "mosquito", "recipe": None}, "finds mosquito, but the labels name fall, rise"),
    ],
)
def test_impossible_requests_say_why(timed_folder, options, words):
    with pytest.raises(WingbeatError, match=words):
        wingbeat.evaluate(timed_folder, **{"recipe": QUICK, **options})


def test_notes_are_warnings_from_the_callers_own_line(timed_folder, model_file):
    with pytest.warns(WingbeatWarning, match="too good") as caught:
        wingbeat.evaluate(timed_folder, model_file, include_seen=True)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "job",
    [
        lambda data, **options: wingbeat.evaluate(data, recipe="wavelet", **options),
        lambda data, **options: wingbeat.compare(data, ["wavelet", "mel"], **options),
        lambda data, **options: wingbeat.tune(data, "wavelet", {"bands": [32]}, **options),
        lambda data, **options: wingbeat.agreement(data, [data], recipe="wavelet", **options),
        lambda data, **options: wingbeat.explain(data, recipe="wavelet", **options),
    ],
    ids=["evaluate", "compare", "tune", "agreement", "explain"],
)
def test_a_job_can_be_cancelled_in_the_middle_of_its_first_fit(timed_folder, job):
    stop = threading.Event()
    steps = []

    def stop_while_fitting(stage, size):
        def advance(parts=1):
            if stage.startswith(("wavelet", "Searching")):
                steps.append(parts)
            if len(steps) == 4:
                stop.set()

        return advance

    with pytest.raises(CancelledError):
        job(timed_folder, settings={"steps": 20}, progress=cancellable(stop, stop_while_fitting))
    assert steps == [0, 0, 0, 0]
