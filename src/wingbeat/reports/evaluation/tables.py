"""A report's tables as text cells, for the terminal and the page alike."""

from dataclasses import dataclass

from wingbeat.core.wording import counted
from wingbeat.evaluation.results import CandidateResult
from wingbeat.metrics.results import Estimate, Estimates
from wingbeat.reports.evaluation.report import Agreement, Report

LEVEL_TITLES = {
    "frames": "Frames of 0.1 s",
    "events": "Events",
    "best_label": "The best label of each file",
    "files": "Files with a detection",
    "alarms": "False alarms",
}
METRIC_TITLES = {
    "f1": "F1",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "precision": "precision",
    "accuracy": "accuracy",
    "average_precision": "area under PR",
    "false_alarms_an_hour": "per hour",
}


@dataclass(frozen=True)
class Table:
    """Rows of text, of which the first is the header."""

    title: str
    rows: list[list[str]]


def describe(report: Report) -> str:
    thresholds = "each model's own thresholds"
    if report.threshold is not None:
        thresholds = f"a threshold of {report.threshold:g}"
    return (
        f"Tested on {counted(report.recordings, 'recording')} ({report.audio_s / 60:,.1f} minutes, "
        f"{counted(report.groups, 'group')}): {report.protocol}, at {thresholds}. "
        "Brackets hold 95% intervals, from resampling whole groups."
    )


def summary_tables(report: Report, *, brief: bool) -> list[Table]:
    """Give a report's main tables. ``brief`` keeps what fits a terminal."""
    has_several = len(report.results) > 1
    tables = _overall_tables(report) if has_several else class_tables(report.results[0])
    if len(report.splits) > 1:
        tables.append(_split_table(report))
    if isinstance(report, Agreement):
        tables.append(_pair_table(report))
    if has_several and not (brief and isinstance(report, Agreement)):
        tables.append(_difference_table(report, against_best_only=brief))
    if any(result.seconds for result in report.results):
        tables.append(_time_table(report))
    return tables


def class_tables(result: CandidateResult) -> list[Table]:
    tables = []
    for name, level in result.levels.items():
        rows = [
            ([label, f"{level.examples[label]:,}"], estimates)
            for label, estimates in level.classes.items()
        ]
        if len(rows) > 1:
            rows.append((["overall", f"{sum(level.examples.values()):,}"], level.overall))
        tables.append(_estimate_table(name, ["class", "count"], rows))
    return tables


def format_number(value: float | None, number_format: str = ".3f") -> str:
    return "-" if value is None else format(value, number_format)


def _overall_tables(report: Report) -> list[Table]:
    tables = []
    for level in report.results[0].levels:
        rows = [([result.name], result.levels[level].overall) for result in report.results]
        tables.append(_estimate_table(level, [""], rows))
    return tables


def _estimate_table(
    level: str, header: list[str], rows: list[tuple[list[str], Estimates]]
) -> Table:
    """Follow each row's first cells with its estimates, in a column for each metric."""
    measured = {metric for _, estimates in rows for metric in estimates}
    metrics = [metric for metric in METRIC_TITLES if metric in measured]
    number_format = ",.1f" if level == "alarms" else ".3f"
    cells = [header + [METRIC_TITLES[metric] for metric in metrics]]
    for first_cells, estimates in rows:
        figures = [_with_interval(estimates.get(metric), number_format) for metric in metrics]
        cells.append(first_cells + figures)
    return Table(LEVEL_TITLES[level], cells)


def _split_table(report: Report) -> Table:
    """Give the mean and standard deviation over the splits, as the papers do."""
    level = report.main_level
    metrics = list(report.results[0].levels[level].overall)
    rows = [["", *(METRIC_TITLES[metric] for metric in metrics)]]
    for result in report.results:
        overall = result.levels[level].overall
        rows.append([result.name, *(_with_deviation(overall.get(metric)) for metric in metrics)])
    title = f"{LEVEL_TITLES[level]}: mean and standard deviation over {len(report.splits)} splits"
    return Table(title, rows)


def _difference_table(report: Report, *, against_best_only: bool) -> Table:
    level = report.main_level
    best = max(report.results, key=lambda result: _value(result.levels[level].overall, "f1"))
    measured = report.differences[0].levels[level]
    metrics = [metric for metric in ("f1", "average_precision") if metric in measured]
    titles = [METRIC_TITLES[metric] for metric in metrics]
    rows = [["ahead", "behind", *titles, "splits won", "clear of zero"]]
    for difference in report.differences:
        names = [difference.first, difference.second]
        if not metrics or (against_best_only and best.name not in names):
            continue
        estimates = difference.levels[level]
        lead = estimates[metrics[0]]
        sign = 1
        if lead.value < 0:
            sign = -1
            names.reverse()
        wins = [sign * margin > 0 for margin in lead.by_split if margin is not None]
        cells = [_with_interval(estimates.get(metric), "+.3f", sign) for metric in metrics]
        is_clear = lead.low is not None and lead.high is not None and lead.low * lead.high > 0
        rows.append([*names, *cells, f"{sum(wins)} of {len(wins)}", "yes" if is_clear else "no"])
    return Table(f"Paired differences ({LEVEL_TITLES[level].lower()})", rows)


def _time_table(report: Report) -> Table:
    stages = list(dict.fromkeys(stage for result in report.results for stage in result.seconds))
    rows = [
        [result.name, *(format_number(result.seconds.get(stage), ".2f") for stage in stages)]
        for result in report.results
        if result.seconds
    ]
    return Table("Seconds for one split", [["", *stages], *rows])


def _pair_table(report: Agreement) -> Table:
    rows = [
        [pair.first, pair.second, format_number(pair.f1), format_number(pair.kappa)]
        for pair in report.pairs
    ]
    title = f"Each against each. All the people agree on {report.unanimous:.1%} of {report.unit}"
    return Table(title, [["", "", "F1", "Cohen's kappa"], *rows])


def _with_interval(estimate: Estimate | None, number_format: str, sign: int = 1) -> str:
    if estimate is None:
        return "-"
    value = format(sign * estimate.value, number_format)
    if estimate.low is None or estimate.high is None:
        return value
    low, high = sorted((sign * estimate.low, sign * estimate.high))
    shorter_format = number_format.replace(".3f", ".2f")
    return f"{value} [{low:{shorter_format}}, {high:{shorter_format}}]"


def _with_deviation(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    if estimate.deviation is None:
        return f"{estimate.mean:.3f}"
    return f"{estimate.mean:.3f} ± {estimate.deviation:.3f}"


def _value(estimates: Estimates, metric: str) -> float:
    return estimates[metric].value if metric in estimates else 0.0
