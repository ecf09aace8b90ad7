"""Working through a queue, one key a verdict."""

import secrets
from dataclasses import asdict, astuple, replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from django.core import signing
from django.core.exceptions import BadRequest
from django.http import Http404, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST

from wingbeat.batch.collection import Collection
from wingbeat.batch.run_tables import Counted, clock_time
from wingbeat.core import verdicts
from wingbeat.core.errors import WingbeatError
from wingbeat.core.events import BACKGROUND
from wingbeat.formats.text import label_key, tidy
from wingbeat.inference.species import labels_by_name, split_name
from wingbeat.review.clips import Item
from wingbeat.review.queues import QUEUES
from wingbeat.web.pages.listening import span_with_context
from wingbeat.web.pages.request import (
    DeskRequest,
    collection_of,
    number_in,
    page,
    recording_of,
)

_AT_ONCE, _LONGEST_LABEL = 8, 200
_SALT = "wingbeat.review"


def queue(request: DeskRequest, name: str) -> HttpResponse:
    if name not in QUEUES:
        raise Http404
    collection, label = collection_of(request), request.GET.get("label", "")
    return page(
        request, "queue", name=name, title=QUEUES[name], label=label, shown=split_name(label)[1],
        names=suggested_names(collection), has_embeddings=bool(collection.facts.dimensions),
    )  # fmt: skip


def items(request: DeskRequest, name: str) -> HttpResponse:
    """The next few, signed, so that a verdict is on exactly what was offered."""
    queues, label = request.desk.queues(), request.GET.get("label", "")
    given = queues.collection.verdicts()
    if name == "similar":
        span_s = number_in(request.GET, "start"), number_in(request.GET, "end")
        like = Item(recording_of(request, request.GET.get("like", "")), *span_s, label, 1)
        waiting = queues.similar(spelt(label, queues.collection), given, like)
    elif name in QUEUES:
        waiting = getattr(queues, name)(label, given)
    else:
        raise Http404
    done = sum(each.label == label and bool(each.stratum) == (name == "audit") for each in given)
    return JsonResponse(
        {"items": [_offered(each) for each in islice(waiting, _AT_ONCE)], "done": done}
    )


@require_POST
def judge(request: DeskRequest) -> HttpResponse:
    try:
        key, start_s, end_s, label, stratum = signing.loads(
            request.POST.get("item", ""), salt=_SALT
        )
    except signing.BadSignature:
        raise BadRequest from None
    answer, instead = request.POST.get("answer", ""), ""
    if answer not in (verdicts.YES, verdicts.NO, verdicts.UNSURE, verdicts.OTHER):
        raise BadRequest
    if answer == verdicts.OTHER:
        instead = spelt(request.POST.get("instead", ""), collection_of(request))
        if instead in (label, BACKGROUND):
            answer, instead = verdicts.YES if instead == label else verdicts.NO, ""
    verdict = new_verdict(request, recording_of(request, key), (start_s, end_s), label, answer)
    return keep(
        request, replace(verdict, instead=instead, stratum=stratum and verdicts.Stratum(*stratum))
    )


@require_POST
def withdraw(request: DeskRequest) -> HttpResponse:
    old = standing_verdict(request, request.POST.get("id", ""))
    new = new_verdict(
        request,
        recording_of(request, old.recording),
        (old.start_s, old.end_s),
        old.label,
        verdicts.WITHDRAWN,
    )
    return keep(request, replace(new, id=old.id))


def new_verdict(
    request: DeskRequest, recording: Counted, span_s: tuple[float, float], label: str, answer: str
) -> verdicts.Verdict:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    where = recording.key, recording.file, *span_s
    return verdicts.Verdict(f"v{secrets.token_hex(8)}", *where, label, answer, request.author, now)


def standing_verdict(request: DeskRequest, key: str) -> verdicts.Verdict:
    if found := next((own for own in collection_of(request).verdicts() if own.id == key), None):
        return found
    raise WingbeatError("That has already been taken back. Load the page again.")


def keep(request: DeskRequest, verdict: verdicts.Verdict) -> HttpResponse:
    with request.desk.writing:
        collection_of(request).add_verdict(verdict)
    return JsonResponse(asdict(verdict))


def spelt(typed: str, collection: Collection) -> str:
    """As the model spells it, or else as reviewers have, or else as a new class."""
    if not 0 < len(name := tidy(typed)) <= _LONGEST_LABEL or not name.isprintable() or name == "?":
        raise WingbeatError(f"Give the sound a name, of up to {_LONGEST_LABEL} letters.")
    earlier = [own.heard for own in collection.verdicts() if own.heard]
    return labels_by_name([*earlier, *collection.facts.labels, BACKGROUND]).get(
        label_key(name), name
    )


def suggested_names(collection: Collection) -> list[str]:
    labels = {*collection.facts.labels, *filter(None, (own.heard for own in collection.verdicts()))}
    return sorted(split_name(label)[1] for label in labels)


def _offered(item: Item) -> dict[str, Any]:
    own, span_s = item.recording, (item.start_s, item.end_s)
    signed = own.key, *span_s, item.label, item.stratum and astuple(item.stratum)
    return {
        "item": signing.dumps(signed, salt=_SALT),
        "id": f"{own.key} {item.start_s}",
        "recording": own.key,
        "file": own.file,
        "site": own.site,
        "time": clock_time(own.start, item.start_s),
        "span_s": span_s,
        "near_s": span_with_context(own, span_s, 0.5),
        "wide_s": span_with_context(own, span_s, 5),
        "score": None if item.stratum else round(item.score, 2),  # it would sway an audit
    }
