"""Retraining a project's model, in a process that starts without Django."""

from pathlib import Path

from wingbeat.review.retraining import retrain
from wingbeat.server.jobs.isolation import ModelSummary, stored_model
from wingbeat.server.reviewing.desk import Outcome
from wingbeat.server.startup import open_data


def retrain_project(data: Path, number: int, output: Path) -> tuple[Outcome, ModelSummary]:
    open_data(data, migrate=False)
    from wingbeat.server import storage
    from wingbeat.server.models import Project
    from wingbeat.server.reviewing.project import ProjectCollection

    first = (project := Project.objects.get(pk=number)).model
    assert first is not None
    while first.retrained_from:
        first = first.retrained_from
    done = retrain(ProjectCollection(project), stored_model(storage.location(first.key)))
    done.model.save(output)
    return Outcome.of(done), ModelSummary.of(done.model)
