"""A project's figures, from its running sums. Rates are per hour that the model has scanned."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import date

from django.db.models import Max, QuerySet, Sum

from wingbeat.web.hosted.models import Detection, Project, Tally
from wingbeat.web.hosted.search import fetch_detections

DAYS_SHOWN = 30
_MIN_AMOUNT = 1e-3  # sums of seconds do not return to exactly 0

_Sums = dict[tuple[str, int], float]
"""By label and bucket."""


@dataclass(frozen=True)
class Bar:
    """``height`` is a percentage of the highest in its chart.

    ``unrated`` are those of the ``detections`` that lie outside what the model has scanned.
    """

    name: str
    detections: int
    recorded_s: float
    unrated: int = 0
    height: float = 0

    @property
    def per_hour(self) -> float | None:
        """What was not recorded is unknown, never 0."""
        if self.recorded_s <= _MIN_AMOUNT:
            return None
        return 3600 * (self.detections - self.unrated) / self.recorded_s


@dataclass(frozen=True)
class Summary:
    species: list[Bar]
    detections: int
    recorded_s: float
    undated_s: float
    hours: list[Bar]
    days: list[Bar]


def summarise(project: Project, site: int | None = None, label: str | None = None) -> Summary:
    """Give a project's figures, or a site's. ``label`` narrows only the two charts."""
    tallies = project.tallies.filter(site=site) if site else project.tallies.all()
    by_hour = _sums(tallies.filter(axis=Tally.HOUR))
    totals = Counter[str]()
    recorded_s = 0.0
    for (name, _), amount in by_hour.items():
        if name == Tally.EFFORT:
            recorded_s += amount
        else:
            totals[name] += round(amount)
    species = [
        Bar(name, count, recorded_s, round(by_hour.get((name, Tally.UNSCANNED), 0)))
        for name, count in totals.most_common()
    ]
    return Summary(
        species=_scaled(species),
        detections=totals.total(),
        recorded_s=recorded_s,
        undated_s=by_hour.get((Tally.EFFORT, Tally.UNDATED), 0),
        hours=_bars(by_hour, {hour: f"{hour:02}:00" for hour in range(24)}, label),
        days=_day_bars(tallies.filter(axis=Tally.DAY), label),
    )


def labels_heard(project: Project) -> list[str]:
    heard = project.tallies.filter(axis=Tally.HOUR, amount__gt=0).exclude(label=Tally.EFFORT)
    return sorted(heard.values_list("label", flat=True).distinct(), key=str.casefold)


def latest_detections(project: Project, count: int, site: int | None = None) -> list[Detection]:
    """Give the latest by arrival, so that a wrong clock neither hides one nor pins it here."""
    recordings = project.recordings.filter(detection_count__gt=0).order_by("-pk")
    if site:
        recordings = recordings.filter(site=site)
    recording_ids = []
    found = 0
    for recording_id, detection_count in recordings.values_list("pk", "detection_count")[:count]:
        if found < count:
            recording_ids.append(recording_id)
            found += detection_count
    latest = Detection.objects.filter(recording__in=recording_ids).order_by(
        "-recording", "-start_s"
    )
    return fetch_detections(list(latest.values_list("pk", flat=True)[:count]))


def _sums(tallies: QuerySet[Tally]) -> _Sums:
    rows = tallies.values_list("bucket", "label").annotate(total=Sum("amount"))
    return {(label, bucket): total for bucket, label, total in rows if total > _MIN_AMOUNT}


def _day_bars(tallies: QuerySet[Tally], label: str | None) -> list[Bar]:
    tomorrow = date.today().toordinal() + 1  # a recorder's clock may be years ahead
    recorded = tallies.filter(label=Tally.EFFORT, amount__gt=_MIN_AMOUNT, bucket__lte=tomorrow)
    last = recorded.aggregate(last=Max("bucket"))["last"]
    if last is None:
        return []
    first = last - DAYS_SHOWN + 1
    days = map(date.fromordinal, range(first, last + 1))
    names = {day.toordinal(): f"{day.day} {day:%b %Y}" for day in days}
    return _bars(_sums(tallies.filter(bucket__range=(first, last))), names, label)


def _bars(sums: _Sums, bucket_names: dict[int, str], label: str | None) -> list[Bar]:
    counts = Counter[int]()
    for (counted_label, bucket), amount in sums.items():
        if counted_label != Tally.EFFORT and label in (None, counted_label):
            counts[bucket] += round(amount)
    bars = [
        Bar(name, counts[bucket], sums.get((Tally.EFFORT, bucket), 0))
        for bucket, name in bucket_names.items()
    ]
    return _scaled(bars) if any(bar.recorded_s for bar in bars) else []


def _scaled(bars: list[Bar]) -> list[Bar]:
    highest = max((bar.per_hour or 0 for bar in bars), default=0) or 1
    return [replace(bar, height=round(100 * (bar.per_hour or 0) / highest, 1)) for bar in bars]
