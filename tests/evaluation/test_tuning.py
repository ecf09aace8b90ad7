from dataclasses import replace

import pytest

import wingbeat
from wingbeat.core.errors import CancelledError

pytestmark = pytest.mark.filterwarnings("ignore::wingbeat.WingbeatWarning")

QUICK = "nb-mfcc"


def test_a_search_transforms_once_resumes_and_feeds_training(labels, tmp_path, reads):
    grid = {"width": [1, 10], "dimensions": [8, 40, 400]}

    def stop_midway(stage, size):
        done = []

        def advance(parts=1):
            done.append(parts)
            if stage == "Searching" and sum(done) == 8:
                raise CancelledError

        return advance

    with pytest.raises(CancelledError):
        wingbeat.tune(labels, "nb-pca", grid, output=tmp_path, progress=stop_midway)
    with (tmp_path / "fits.jsonl").open("a") as journal:
        journal.write('\n{"torn')
    reads.clear()
    resumed = wingbeat.tune(labels, "nb-pca", grid, output=tmp_path)
    assert (resumed.resumed, len(reads)) == (8, 10)
    unbroken = wingbeat.tune(labels, "nb-pca", grid)
    assert [(c.settings, c.by_fold) for c in resumed.candidates] == [
        (c.settings, c.by_fold) for c in unbroken.candidates
    ]
    assert [len(c.by_fold) for c in resumed.candidates] == [10] * 4 + [0] * 2
    assert resumed.candidates[0].mean > resumed.candidates[3].mean
    model = wingbeat.train(labels, "nb-pca", settings=tmp_path / "best.toml")
    assert model.front_end.stride == resumed.best["width"]
    relabelled = [replace(labels[0], end_s=labels[0].end_s + 0.2), *labels[1:]]
    assert not wingbeat.tune(
        relabelled, "nb-pca", {"width": [1], "dimensions": [8]}, output=tmp_path
    ).resumed


def test_a_search_tests_its_winner_on_recordings_that_it_never_saw(labels):
    settings = {"width": [1, 5], "median_s": 0.2}
    found = wingbeat.tune(labels, QUICK, settings=settings, test_share=0.3)
    [split] = found.test.splits
    assert found.protocol == f"{len(split.train)} folds by group" != "10 folds by group"
    assert found.best["median_s"] == 0.2
