"""Choosing a project's model and thresholds."""

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from wingbeat.core.errors import ModelError
from wingbeat.web.hosted import model_library
from wingbeat.web.hosted.access import ProjectRequest, project_view
from wingbeat.web.hosted.forms.scoring import ModelChoiceForm, ThresholdForm
from wingbeat.web.hosted.models import Project, Role, ScanModel, Status
from wingbeat.web.hosted.views.browsing import waiting_count
from wingbeat.web.hosted.views.common import done, posted, show

_FEW_LABELS = 40


@project_view(Role.OWNER)
def model(request: ProjectRequest) -> HttpResponse:
    project = request.project
    form = ModelChoiceForm(project, posted(request), request.FILES or None)
    if form.is_valid():
        try:
            chosen = _chosen(project, form)
        except ModelError as error:
            form.add_error("file", str(error))
        else:
            count = model_library.choose(project, chosen, rescan=form.cleaned_data["rescan"])
            again = f" {count:,} recording(s) will be scanned again." if count else ""
            return done(request, f"The project uses {chosen.name}.{again}", "model")
    return _page(request, form=form)


@project_view(Role.OWNER)
@require_POST
def rescan(request: ProjectRequest) -> HttpResponse:
    count = model_library.choose(request.project, _current(request), rescan=True)
    return done(request, f"{count:,} recording(s) will be scanned again.", "model")


@project_view(Role.OWNER)
@require_POST
def threshold(request: ProjectRequest) -> HttpResponse:
    form = ThresholdForm(current := _current(request), request.POST)
    if not form.is_valid():
        return _page(request, threshold_form=form)
    given = form.cleaned_data
    count = model_library.set_thresholds(current, {given["label"]: given["score"]})
    return done(request, f"Saved. The detections of {count:,} recording(s) will follow.", "model")


def _current(request: ProjectRequest) -> ScanModel:
    return model_library.cached_model(request.project.model_id)


def _chosen(project: Project, form: ModelChoiceForm) -> ScanModel:
    if file := form.cleaned_data["file"]:
        return model_library.add_uploaded(project, file)
    kind, _, name = form.cleaned_data["choice"].partition(":")
    return (
        project.scan_models.get(pk=name)
        if kind == "own"
        else model_library.add_named(project, name)
    )


def _page(
    request: ProjectRequest,
    form: ModelChoiceForm | None = None,
    threshold_form: ThresholdForm | None = None,
) -> HttpResponse:
    project, current = request.project, _current(request)
    own, chosen = current.stored_rule["thresholds"], current.chosen_thresholds()
    listed = current.facts.labels if len(own) <= _FEW_LABELS else chosen
    return show(
        request,
        "model",
        form=form or ModelChoiceForm(project),
        threshold_form=threshold_form or ThresholdForm(current),
        model=current,
        thresholds=[(label, own[label], chosen.get(label)) for label in listed],
        outdated=project.recordings.filter(status=Status.DONE).exclude(model=current).count(),
        waiting=waiting_count(request),
    )
