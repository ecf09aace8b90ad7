"""A project's figures, from its running sums. Rates are per recorded hour."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

from django.db.models import Max, QuerySet, Sum

from wingbeat.web.hosted.models import Detection, Project, Tally
from wingbeat.web.hosted.search import fetch_detections

DAYS_SHOWN = 30
_LEAST_AMOUNT = 1e-3  # sums of seconds do not return to exactly 0


@dataclass(frozen=True)
class Bar:
    """``height`` is a percentage of the highest in its chart."""

    name: str
    detections: int
    recorded_s: float
    height: float = 0

    @property
    def per_hour(self) -> float | None:
        """What was not recorded is unknown, never 0."""
        return 3600 * self.detections / self.recorded_s if self.recorded_s > _LEAST_AMOUNT else None


@dataclass(frozen=True)
class Summary:
    species: list[Bar]
    detections: int
    recorded_s: float
    undated_s: float
    hours: list[Bar]
    days: list[Bar]


def summarise(project: Project, site: int | None = None, label: str | None = None) -> Summary:
    """``label`` narrows only the two charts."""
    tallies = project.tallies.filter(site=site) if site else project.tallies.all()
    by_hour, by_day = tallies.filter(axis=Tally.HOUR), tallies.filter(axis=Tally.DAY)
    totals, hours = Counter[str](), _sums(by_hour)
    for (name, _), amount in hours.items():
        if name != Tally.EFFORT:
            totals[name] += round(amount)
    recorded_s = sum(amount for (name, _), amount in hours.items() if name == Tally.EFFORT)
    dated = by_day.filter(label=Tally.EFFORT, amount__gt=_LEAST_AMOUNT)
    day_bars = []
    # A recorder's clock may be years ahead.
    if last := dated.filter(bucket__lte=date.today().toordinal() + 1).aggregate(n=Max("bucket"))[
        "n"
    ]:
        shown = range(last - DAYS_SHOWN + 1, last + 1)
        names = {n: f"{date.fromordinal(n).day} {date.fromordinal(n):%b %Y}" for n in shown}
        day_bars = _bars(_sums(by_day.filter(bucket__range=(shown[0], last))), names, label)
    return Summary(
        species=_scaled([Bar(name, count, recorded_s) for name, count in totals.most_common()]),
        detections=totals.total(),
        recorded_s=recorded_s,
        undated_s=hours.get((Tally.EFFORT, Tally.UNDATED), 0),
        hours=_bars(hours, {hour: f"{hour:02}:00" for hour in range(24)}, label),
        days=day_bars,
    )


def labels_heard(project: Project) -> list[str]:
    heard = project.tallies.filter(axis=Tally.HOUR, amount__gt=0).exclude(label=Tally.EFFORT)
    return sorted(heard.values_list("label", flat=True).distinct(), key=str.casefold)


def latest_detections(project: Project, count: int, site: int | None = None) -> list[Detection]:
    """By arrival, so that a wrong clock neither hides a detection nor pins it here."""
    recordings = project.recordings.filter(detection_count__gt=0).order_by("-pk")
    numbers: list[int] = []
    for recording in (recordings.filter(site=site) if site else recordings).values("pk")[:count]:
        own = Detection.objects.filter(recording=recording["pk"]).order_by("-pk")
        numbers += own.values_list("pk", flat=True)[: count - len(numbers)]
        if len(numbers) == count:
            break
    return fetch_detections(numbers)


def _sums(tallies: QuerySet[Tally]) -> dict[tuple[str, int], float]:
    rows = tallies.values_list("bucket", "label").annotate(total=Sum("amount"))
    return {(label, bucket): total for bucket, label, total in rows if total > _LEAST_AMOUNT}


def _bars(
    sums: dict[tuple[str, int], float], names: dict[int, str], label: str | None
) -> list[Bar]:
    counts = Counter[int]()
    for (own, bucket), amount in sums.items():
        if own != Tally.EFFORT and (not label or own == label):
            counts[bucket] += round(amount)
    bars = [Bar(name, counts[n], sums.get((Tally.EFFORT, n), 0)) for n, name in names.items()]
    return _scaled(bars) if any(bar.recorded_s for bar in bars) else []


def _scaled(bars: list[Bar]) -> list[Bar]:
    highest = max((bar.per_hour or 0 for bar in bars), default=0) or 1
    return [
        Bar(bar.name, bar.detections, bar.recorded_s, round(100 * (bar.per_hour or 0) / highest, 1))
        for bar in bars
    ]
