"""Retraining a project's model, in a process that starts without Django."""

from pathlib import Path

from wingbeat.review.retraining import retrain
from wingbeat.web.hosted.jobs.isolation import ModelSummary, stored_model
from wingbeat.web.hosted.startup import open_data
from wingbeat.web.pages.desk import Outcome


def retrain_project(data: Path, number: int, output: Path) -> tuple[Outcome, ModelSummary]:
    open_data(data, migrate=False)
    from wingbeat.web.hosted import storage
    from wingbeat.web.hosted.models import Project
    from wingbeat.web.pages.project import ProjectCollection

    first = (project := Project.objects.get(pk=number)).model
    assert first is not None
    while first.retrained_from:
        first = first.retrained_from
    done = retrain(ProjectCollection(project), stored_model(storage.location(first.key)))
    done.model.save(output)
    return Outcome.of(done), ModelSummary.of(done.model)
