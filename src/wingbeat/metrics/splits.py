"""Setting recordings aside, so that no group is on both sides of a split."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np


def group_by_shared_keys(item_keys: Sequence[Iterable[Hashable]]) -> list[int]:
    """Give one group number to all items that share a key, even through other items.

    >>> group_by_shared_keys([["a"], ["b"], ["c", "a"]])
    [0, 1, 0]
    """
    parents = list(range(len(item_keys)))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    first_item_with: dict[Hashable, int] = {}
    for item, keys in enumerate(item_keys):
        for key in keys:
            first_item = first_item_with.setdefault(key, item)
            low, high = sorted((root(item), root(first_item)))
            parents[high] = low
    return [root(item) for item in range(len(item_keys))]


def assign_folds(
    labels: Sequence[set[str]], groups: Sequence[int], *, folds: int, rng: np.random.Generator
) -> list[int]:
    """Give each item's fold, so that groups stay whole and each label is spread evenly."""
    group_labels = _count_labels_by_group(labels, groups)
    group_sizes = Counter(groups)
    totals = Counter(label for item_labels in labels for label in item_labels)
    fold_labels: list[Counter[str]] = [Counter() for _ in range(folds)]
    fold_sizes = [0] * folds
    group_folds = {}

    def largest_share(group: int) -> float:
        return max(count / totals[label] for label, count in group_labels[group].items())

    def crowding(group: int, fold: int) -> float:
        return sum(
            count * fold_labels[fold][label] / totals[label] ** 2
            for label, count in group_labels[group].items()
        )

    shuffled = rng.permutation(sorted(group_labels)).tolist()
    # The groups that are hardest to even out go first.
    for group in sorted(shuffled, key=largest_share, reverse=True):
        *_, best = min((crowding(group, fold), fold_sizes[fold], fold) for fold in range(folds))
        group_folds[group] = best
        fold_labels[best].update(group_labels[group])
        fold_sizes[best] += group_sizes[group]
    return [group_folds[group] for group in groups]


def hold_out(
    labels: Sequence[set[str]], groups: Sequence[int], *, share: float, rng: np.random.Generator
) -> list[bool]:
    """Pick whole groups holding about ``share`` of each label's items, but never all of them."""
    group_labels = _count_labels_by_group(labels, groups)
    totals = Counter(label for item_labels in labels for label in item_labels)
    taken: Counter[str] = Counter()
    chosen = set()
    shuffled = rng.permutation(sorted(group_labels)).tolist()

    def excess(group: int) -> float:
        """Count the items by which this group would take its labels past their share."""
        counts = {label: taken[label] + count for label, count in group_labels[group].items()}
        if any(count == totals[label] for label, count in counts.items()):
            return math.inf
        return sum(max(0, count - round(share * totals[label])) for label, count in counts.items())

    # Rare labels choose first, while there is still room for the groups that hold them.
    for label in sorted(totals, key=lambda label: (totals[label], label)):
        free = [group for group in shuffled if label in group_labels[group] and group not in chosen]
        for group in sorted(free, key=excess):
            if excess(group) == 0 or (not taken[label] and excess(group) < math.inf):
                chosen.add(group)
                taken.update(group_labels[group])
    return [group in chosen for group in groups]


def _count_labels_by_group(
    labels: Sequence[set[str]], groups: Sequence[int]
) -> dict[int, Counter[str]]:
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for item_labels, group in zip(labels, groups, strict=True):
        counts[group].update(sorted(item_labels))
    return counts
