"""Choosing a runner from the user's options."""

from wingbeat.execution.runner import Runner


def choose_runner(
    workers: int | None = 1, cluster: str | None = None, *, isolated: bool = False
) -> Runner:
    """Give the runner for ``workers`` processes (None is all cores), or for a Dask ``cluster``.

    One worker runs in this process, unless it is ``isolated``: then no task can take it down.
    """
    if cluster:
        from wingbeat.execution.cluster import DaskCluster

        return DaskCluster(cluster)
    if workers == 1 and not isolated:
        from wingbeat.execution.in_process import InProcess

        return InProcess()

    from wingbeat.core.runtime import available_cores
    from wingbeat.execution.pool import ProcessPool

    return ProcessPool(workers or available_cores())
