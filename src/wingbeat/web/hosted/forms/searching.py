"""Filters, as they stand in a page's address."""

from typing import Any

from django import forms

from wingbeat.web.hosted.models import Project
from wingbeat.web.hosted.models.projects import MAX_LABEL_LENGTH
from wingbeat.web.hosted.search import Search


def _day_field(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}))


class SearchForm(forms.Form):
    label = forms.CharField(
        label="Species or sound", max_length=MAX_LABEL_LENGTH, required=False, widget=forms.Select
    )
    site = forms.TypedChoiceField(coerce=int, empty_value=None, required=False)
    first_day = _day_field("From")
    last_day = _day_field("To")
    least_score = forms.FloatField(
        label="Lowest score",
        min_value=0,
        max_value=1,
        required=False,
        widget=forms.NumberInput({"step": "any"}),
    )
    order = forms.ChoiceField(
        choices=[(word, f"{word.title()} first") for word in ("newest", "oldest", "best", "worst")],
        required=False,
    )

    def __init__(self, project: Project, query: Any) -> None:
        super().__init__(query)
        site_field: Any = self.fields["site"]
        site_field.choices = [("", "All sites"), *project.sites.values_list("pk", "name")]

    def offer_labels(self, labels: list[str]) -> None:
        names = dict.fromkeys([*labels, self.data.get("label", "")])
        choices = [("", "All species"), *((name, name) for name in names if name)]
        self.fields["label"].widget.choices = choices

    def search(self) -> Search | None:
        """Give the search, or None if a filter is wrong: leaving it out would mislead."""
        if not self.is_valid():
            return None
        return Search(**{name: value for name, value in self.cleaned_data.items() if value})
