"""The paragraph that a paper's methods section can start from."""

from importlib.metadata import version

from wingbeat.batch.old_report.summary import Summary
from wingbeat.review.clips import clip_s
from wingbeat.batch.old_tally import as_day


def methods(summary: Summary) -> str:
    collection, sites = summary.collection, summary.sites.values()
    model, hours = collection.manifest, [hour for site in sites for hour in site.seconds_by_hour]
    dates = f" between {as_day(min(hours))} and {as_day(max(hours))}" if hours else ""
    sentences = [
        f"{len(collection.recordings):,} recordings, holding {summary.recorded_h:,.2f} hours of "
        f"valid audio from {len(sites):,} site(s){dates}, were scanned with Wingbeat "
        f"{version('wingbeat')} and the model {collection.facts.name} (recipe "
        f"{model.recipe}, SHA-256 {collection.facts.sha256[:12]}).",
        "Copies were counted once, and dead microphones and unrecorded gaps were not counted as "
        "effort.",
        "A detection is an unbroken run of high scores whose best reaches "
        f"{_thresholds(summary)}; it is not an individual animal.",
        *_sifting(summary),
        *_validation(summary),
    ]
    if summary.undated:
        sentences.append(
            f"{summary.undated:,} recording(s) have no known time, and are left out of the "
            "figures over time."
        )
    credits = [f"Credit: {each}" for each in model.card.credits]
    return " ".join([*sentences, *credits, f"The model's licence: {model.card.licence}"])


def _thresholds(summary: Summary) -> str:
    thresholds = summary.collection.rule.thresholds
    low, high = (pick(thresholds[k] for k in summary.labels or thresholds) for pick in (min, max))
    return (
        f"a threshold of {low:g}"
        if low == high
        else f"its class's threshold ({low:g} to {high:g}; see the table of species)"
    )


def _sifting(summary: Summary) -> list[str]:
    species = summary.collection.species
    if species.listed is not None:
        return [f"Only a list of {len(species.listed)} classes was looked for."]
    if not species.range_threshold:
        return []
    placed = sum(bool(each.position) for each in summary.collection.recordings)
    return [
        f"In the {placed:,} recording(s) with a position, only birds that BirdNET's range model "
        f"gives at least {species.range_threshold:g} for that place and week were looked for."
    ]


def _validation(summary: Summary) -> list[str]:
    verdicts = [each for each in summary.verdicts if each.recording in summary.collection.by_key]
    if not verdicts:
        return ["No detection was reviewed, so all counts are unvalidated."]
    reviewers = len({each.author for each in verdicts})
    sentences = [
        f"{reviewers} reviewer(s) gave {len(verdicts):,} verdict(s), and detections that they "
        "rejected were removed."
    ]
    if audited := sum(count for count, _ in summary.audited.values()):
        sentences.append(
            f"For {len(summary.audited)} class(es), {audited:,} clips of "
            f"{clip_s(summary.collection):.3g} s were drawn at random from every band of scores, "
            "below the threshold too, and judged without their scores being shown. The precision "
            "and recall of clips were estimated with each band weighted by its size, with 95% "
            "intervals from beta posteriors. Counts were not corrected by them."
        )
    if unaudited := len(
        set(summary.labels)
        - {k for k, (_, own) in summary.audited.items() if own and own.precision}
    ):
        sentences.append(
            f"The counts of {unaudited} class(es) are unvalidated: they lack a large enough "
            "random audit."
        )
    return sentences
