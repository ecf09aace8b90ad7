"""Drawing, moving and deleting labels on a recording."""

from dataclasses import asdict, replace

from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from wingbeat.audio.playback import slowdown
from wingbeat.core import verdicts
from wingbeat.inference.species import keep_allowed, split_name
from wingbeat.reports.figures import sonogram
from wingbeat.survey.judged import Judged
from wingbeat.web.pages import judging
from wingbeat.web.pages.listening import LONGEST_SPAN_S
from wingbeat.web.pages.request import (
    DeskRequest,
    collection_of,
    number_in,
    page,
    recording_of,
)

_PAGE_SIZE, _MOST_EVENTS = 50, 20_000


def recordings(request: DeskRequest) -> HttpResponse:
    collection, text = request.desk.queues(fresh=True).collection, request.GET.get("q", "").strip()
    found = [
        own
        for own in collection.recordings
        if text.casefold() in f"{own.file} {own.site}".casefold()
    ]
    shown, judged = (
        Paginator(found, _PAGE_SIZE).get_page(request.GET.get("page")),
        Judged(collection.verdicts()),
    )
    rows = [(own, len(judged.within(own.key))) for own in shown]
    return page(request, "recordings", shown=shown, rows=rows, text=text)


def recording(request: DeskRequest, key: str) -> HttpResponse:
    own, collection = recording_of(request, key), collection_of(request)
    rate_hz, facts = next(collection.cut(own, [(0, 0.01)]))[1].rate_hz, collection.facts
    events = keep_allowed(collection.stored_detections(own), collection.allowed(own))[:_MOST_EVENTS]
    viewer = {
        "duration_s": own.duration_s,
        "longest_s": LONGEST_SPAN_S / slowdown(rate_hz),
        "slowed": slowdown(rate_hz),
        "band_hz": sonogram.band_hz(rate_hz, facts.low_hz, facts.high_hz),
        "events": [asdict(each) | {"label": split_name(each.label)[1]} for each in events],
        "labels": [
            asdict(each)
            for each in collection.verdicts()
            if each.recording == key and each.answer == verdicts.DRAWN
        ],
        "has_embeddings": bool(facts.dimensions),
    }
    return page(
        request,
        "recording",
        recording=own,
        viewer=viewer,
        names=judging.suggested_names(collection),
    )


@require_POST
def draw(request: DeskRequest, key: str) -> HttpResponse:
    """With an ``id``, it moves that label."""
    own, given = recording_of(request, key), request.POST
    span_s = (
        round(max(0, number_in(given, "start_s")), 4),
        round(min(own.duration_s, number_in(given, "end_s")), 4),
    )
    if not 0 < span_s[1] - span_s[0] <= 10 * LONGEST_SPAN_S:
        raise BadRequest
    label = judging.spelt(given.get("label", ""), collection_of(request))
    verdict = judging.new_verdict(request, own, span_s, label, verdicts.DRAWN)
    if moved := given.get("id"):
        if (old := judging.standing_verdict(request, moved)).answer != verdicts.DRAWN:
            raise BadRequest
        verdict = replace(verdict, id=old.id)
    return judging.keep(request, verdict)
