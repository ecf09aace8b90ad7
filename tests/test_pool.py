import os

from wingbeat.batch.pool import map_in_processes


def double_or_die(item, report):
    if item == 3:
        os._exit(1)
    report(0.01)
    return 2 * item


def test_a_dead_worker_costs_only_its_own_item():
    progress = []
    results = map_in_processes(
        double_or_die, range(50), processes=2, on_progress=progress.append, on_crash=str
    )
    assert list(results) == [0, 2, 4, "3", *range(8, 100, 2)]
    assert progress[-1] >= 0.489
