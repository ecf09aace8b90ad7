"""A report's tables as text cells, for the terminal and the page alike."""

from dataclasses import dataclass

from wingbeat.evaluation.outcomes import Agreement, Report, Result
from wingbeat.metrics.results import Estimate, Figures

LEVELS = {
    "frames": "Frames of 0.1 s",
    "events": "Events",
    "best_label": "The best label of each file",
    "files": "Files with a detection",
    "alarms": "False alarms",
}
METRICS = {
    "f1": "F1",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "precision": "precision",
    "accuracy": "accuracy",
    "average_precision": "area under PR",
    "false_alarms_an_hour": "an hour",
}


@dataclass(frozen=True)
class Table:
    """The first row is the header."""

    title: str
    rows: list[list[str]]


def describe(report: Report) -> str:
    thresholds = "each model's own thresholds"
    if report.threshold is not None:
        thresholds = f"a threshold of {report.threshold:g}"
    return (
        f"Tested on {report.recordings:,} recordings ({report.audio_s / 60:,.1f} minutes, "
        f"{report.groups:,} groups): {report.protocol}, at {thresholds}. "
        "Brackets hold 95% intervals, from resampling whole groups."
    )


def class_tables(result: Result) -> list[Table]:
    tables = []
    for name, level in result.levels.items():
        rows = [([k, f"{level.examples[k]:,}"], own) for k, own in level.classes.items()]
        if len(rows) > 1:
            rows.append((["overall", f"{sum(level.examples.values()):,}"], level.overall))
        tables.append(_figure_table(LEVELS[name], ["class", "count"], rows))
    return tables


def overall_tables(report: Report) -> list[Table]:
    return [
        _figure_table(
            LEVELS[name], [""], [([r.name], r.levels[name].overall) for r in report.results]
        )
        for name in report.results[0].levels
    ]


def split_table(report: Report) -> Table:
    """As the papers give it: the mean and standard deviation over the splits."""
    name = next(iter(report.results[0].levels))
    keys = list(report.results[0].levels[name].overall)
    rows = [
        [result.name, *(_spread(result.levels[name].overall.get(key)) for key in keys)]
        for result in report.results
    ]
    title = f"{LEVELS[name]}: mean and standard deviation over {len(report.splits)} splits"
    return Table(title, [["", *(METRICS[key] for key in keys)], *rows])


def difference_table(report: Report, *, against_best_only: bool) -> Table:
    name = next(iter(report.results[0].levels))
    best = max(report.results, key=lambda r: _value(r.levels[name].overall, "f1")).name
    keys = [key for key in ("f1", "average_precision") if key in report.differences[0].levels[name]]
    rows = []
    for pair in report.differences:
        figures = pair.levels[name]
        if keys and (not against_best_only or best in (pair.first, pair.second)):
            sign = 1 if _value(figures, keys[0]) >= 0 else -1
            wins = [sign * own > 0 for own in figures[keys[0]].by_split if own is not None]
            cells = [_cell(figures.get(key), sign, "+.3f") for key in keys]
            verdict = "yes" if _excludes_zero(figures[keys[0]]) else "no"
            names = [pair.first, pair.second][::sign]
            rows.append([*names, *cells, f"{sum(wins)} of {len(wins)}", verdict])
    header = ["ahead", "behind", *(METRICS[key] for key in keys), "splits won", "clear of zero"]
    return Table(f"Paired differences ({LEVELS[name].lower()})", [header, *rows])


def time_table(report: Report) -> Table | None:
    stages = list(dict.fromkeys(stage for result in report.results for stage in result.seconds))
    rows = [
        [result.name, *(f"{result.seconds[s]:.2f}" if s in result.seconds else "-" for s in stages)]
        for result in report.results
        if result.seconds
    ]
    return Table("Seconds for one split", [["", *stages], *rows]) if rows else None


def pair_table(report: Agreement) -> Table:
    rows = [
        [
            pair.first,
            pair.second,
            *("-" if x is None else f"{x:.3f}" for x in (pair.f1, pair.kappa)),
        ]
        for pair in report.pairs
    ]
    title = f"Each against each. All the people agree on {report.unanimous:.1%} of {report.unit}"
    return Table(title, [["", "", "F1", "Cohen's kappa"], *rows])


def summary_tables(report: Report, *, brief: bool) -> list[Table]:
    """``brief`` keeps what fits a terminal."""
    several = len(report.results) > 1
    tables = overall_tables(report) if several else class_tables(report.results[0])
    if len(report.splits) > 1:
        tables.append(split_table(report))
    if isinstance(report, Agreement):
        tables.append(pair_table(report))
    if several and not (brief and isinstance(report, Agreement)):
        tables.append(difference_table(report, against_best_only=brief))
    return [*tables, *filter(None, [time_table(report)])]


def _figure_table(title: str, heads: list[str], rows: list[tuple[list[str], Figures]]) -> Table:
    keys = [key for key in METRICS if any(key in figures for _, figures in rows)]
    form = ",.1f" if keys == ["false_alarms_an_hour"] else ".3f"
    cells = [[*start, *(_cell(own.get(key), 1, form) for key in keys)] for start, own in rows]
    return Table(title, [[*heads, *(METRICS[key] for key in keys)], *cells])


def _cell(figure: Estimate | None, sign: int, form: str) -> str:
    if figure is None:
        return "-"
    if figure.low is None or figure.high is None:
        return format(sign * figure.value, form)
    ends = sorted((sign * figure.low, sign * figure.high))
    low, high = (format(end, form.replace("3", "2")) for end in ends)
    return f"{sign * figure.value:{form}} [{low}, {high}]"


def _spread(figure: Estimate | None) -> str:
    if figure is None:
        return "-"
    return f"{figure.mean:.3f}" + ("" if figure.deviation is None else f" ± {figure.deviation:.3f}")


def _value(figures: Figures, key: str) -> float:
    return figures[key].value if key in figures else 0.0


def _excludes_zero(figure: Estimate) -> bool:
    return figure.low is not None and figure.high is not None and figure.low * figure.high > 0
