"""A model's card as text."""

import textwrap
from typing import TYPE_CHECKING

from wingbeat.cli.terminal import columns, printable

if TYPE_CHECKING:
    from wingbeat.models.card import ClassReport
    from wingbeat.models.model import Model

_HEADER = ("class", "recordings", "threshold", "held out", "precision", "recall", "AP", "counting")


def card_text(model: "Model") -> str:
    card, front = model.card, model.front_end
    rows = [_class_row(report, model.rule.thresholds[report.label]) for report in card.classes]
    reach_s = model.manifest.network_steps * front.step_s
    method = (
        ""
        if model.embedder
        else (
            f"Recipe {model.manifest.recipe}: {front.bands} bands from {front.frequencies_hz[0]:,.0f} "
            f"to {front.high_hz:,.0f} Hz, and a score every {front.step_s:.3g} s"
            + (f" from {reach_s:.2g} s to each side." if reach_s else ".")
        )
    )
    if backbone := getattr(front, "backbone", None):
        method = f"It gives a score every {front.step_s:.3g} s, from the embeddings of {backbone}."
    if changed := [f"{name} = {value}" for name, value in model.manifest.settings.items()]:
        method += f" Changed settings: {', '.join(changed)}."
    sections = {
        "Data": card.data,
        "On recordings it never saw": card.findings,
        "How the recipe was chosen": card.choice,
        "Limits": card.limits,
        "Credits": card.credits,
        "Licence": [card.licence],
    }
    parts = [textwrap.fill(f"{card.description} {method}", 100)]
    parts += [columns([_HEADER, *rows])] if rows else []
    for title, items in sections.items():
        if items:
            lines = [
                textwrap.fill(i, 100, initial_indent="- ", subsequent_indent="  ") for i in items
            ]
            parts.append("\n".join([title, *lines]))
    return printable("\n\n".join(parts))


def _class_row(report: "ClassReport", threshold: float) -> tuple[str, ...]:
    figures = (report.precision, report.recall, report.average_precision)
    return (
        *(report.label, str(report.recordings), f"{threshold:g}", str(report.held_out_recordings)),
        *("-" if figure is None else f"{figure:.2f}" for figure in figures),
        report.unit if report.validated else "not validated",
    )
