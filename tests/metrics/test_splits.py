import numpy as np
import pytest

from wingbeat.metrics.splits import assign_folds, group_by_shared_keys, hold_out


def test_folds_keep_groups_whole_and_spread_even_a_rare_class(rng):
    groups = [index // 2 for index in range(100)]
    labels = [{"rare" if group < 5 else "common"} for group in groups]
    folds = assign_folds(labels, groups, folds=5, rng=rng)
    assert folds[::2] == folds[1::2]
    assert sorted(folds[:10:2]) == [0, 1, 2, 3, 4]
    assert np.bincount(folds).tolist() == [20] * 5


def test_links_pass_through_shared_keys():
    assert group_by_shared_keys([["a"], ["b"], ["c"], ["b", "a"]]) == [0, 0, 2, 0]


@pytest.mark.parametrize("seed", range(5))
def test_holding_out_keeps_groups_whole_and_every_label_in_training(seed):
    rng = np.random.default_rng(seed)
    labels = [{f"class {index % 10}"} for index in range(150)] + [{"rare"}]
    groups = rng.integers(0, 60, len(labels)).tolist()
    held = np.array(hold_out(labels, groups, share=0.2, rng=rng))
    assert not set(np.array(groups)[held]) & set(np.array(groups)[~held])
    assert not held[-1]
    for index in range(10):
        assert 1 <= held[index:150:10].sum() <= 5
