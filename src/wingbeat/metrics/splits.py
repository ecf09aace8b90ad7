"""Setting recordings aside, so that no group is on both sides."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np


def link(keys: Sequence[Iterable[Hashable]]) -> list[int]:
    """Number the items so that any two which share a key, even through others, are equal.

    >>> link([["a"], ["b"], ["c", "a"]])
    [0, 1, 0]
    """
    parents = list(range(len(keys)))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    first_with: dict[Hashable, int] = {}
    for item, own in enumerate(keys):
        for key in own:
            low, high = sorted((root(item), root(first_with.setdefault(key, item))))
            parents[high] = low
    return [root(item) for item in range(len(keys))]


def deal_folds(
    labels: Sequence[set[str]], groups: Sequence[int], *, folds: int, rng: np.random.Generator
) -> list[int]:
    """Give each item's fold, so that groups stay whole and each label is spread evenly."""
    inside, sizes = _labels_inside(labels, groups), Counter(groups)
    totals = Counter(label for own in labels for label in own)
    held: list[Counter[str]] = [Counter() for _ in range(folds)]
    filled, places = [0] * folds, {}

    def weight(group: int) -> float:
        return max(count / totals[label] for label, count in inside[group].items())

    # The groups that are hardest to even out go first.
    for group in sorted(rng.permutation(sorted(inside)).tolist(), key=weight, reverse=True):
        crowding = [
            sum(count * own[label] / totals[label] ** 2 for label, count in inside[group].items())
            for own in held
        ]
        places[group] = min(zip(crowding, filled, range(folds), strict=True))[2]
        held[places[group]].update(inside[group])
        filled[places[group]] += sizes[group]
    return [places[group] for group in groups]


def _labels_inside(labels: Sequence[set[str]], groups: Sequence[int]) -> dict[int, Counter[str]]:
    inside: dict[int, Counter[str]] = defaultdict(Counter)
    for own, group in zip(labels, groups, strict=True):
        inside[group].update(sorted(own))
    return inside


def hold_out(
    labels: Sequence[set[str]], groups: Sequence[int], *, share: float, rng: np.random.Generator
) -> list[bool]:
    """Pick whole groups holding about ``share`` of each label's items, but never all of them."""
    inside = _labels_inside(labels, groups)
    totals = Counter(label for own in labels for label in own)
    taken: Counter[str] = Counter()
    chosen = set()
    order = rng.permutation(sorted(inside)).tolist()

    def excess(group: int) -> float:
        """By how many items this group would take its labels past their share."""
        counts = inside[group].items()
        if any(taken[label] + count == totals[label] for label, count in counts):
            return math.inf
        return sum(max(0, taken[label] + n - round(share * totals[label])) for label, n in counts)

    # Rare labels choose first, while there is still room for the groups that hold them.
    for label in sorted(totals, key=lambda label: (totals[label], label)):
        holders = [group for group in order if label in inside[group] and group not in chosen]
        for group in sorted(holders, key=excess):
            if excess(group) == 0 or (not taken[label] and excess(group) < math.inf):
                chosen.add(group)
                taken.update(inside[group])
    return [group in chosen for group in groups]
