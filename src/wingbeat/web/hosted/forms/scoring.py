"""A project's model, its thresholds and its alerts."""

from typing import Any

from django import forms
from django.conf import settings
from django.core.validators import URLValidator, validate_email

from wingbeat.core.wording import some
from wingbeat.formats.text import label_key
from wingbeat.inference.packed_scores import score_floor
from wingbeat.inference.species import labels_by_name
from wingbeat.models.registry import list_models
from wingbeat.web.hosted.alerts import webhooks
from wingbeat.web.hosted.model_library import cached_model
from wingbeat.web.hosted.models import AlertRule, Project, ScanModel
from wingbeat.web.hosted.models.projects import MAX_LABEL_LENGTH

_LABEL_INPUT = forms.TextInput({"list": "labels", "autocomplete": "off"})


def _known_label(text: str, model: ScanModel) -> str:
    labels = model.facts.labels
    if known := labels_by_name(labels).get(label_key(text)):
        return text if text in labels else known
    raise forms.ValidationError(f"{model.name} has no such class, only {some(labels)}.")


class ModelChoiceForm(forms.Form):
    choice = forms.ChoiceField(label="Choose one")
    file = forms.FileField(label="Or upload your own", required=False)
    rescan = forms.BooleanField(
        label="Rescan the recordings that are already here", required=False, initial=True
    )

    def __init__(self, project: Project, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, initial={"choice": f"own:{project.model_id}"})
        own = [(f"own:{pk}", name) for pk, name in project.scan_models.values_list("pk", "name")]
        named = [(f"named:{name}", f"{name}, as installed") for name in list_models()]
        self.fields["choice"].choices = [("In this project", own), ("On this server", named)]  # type: ignore[attr-defined]
        self.fields[
            "file"
        ].help_text = f"A file made by 'wingbeat train', of up to {settings.MAX_MODEL_UPLOAD_BYTES // 10**6} MB."


class ThresholdForm(forms.Form):
    label = forms.CharField(
        label="Species or sound", max_length=MAX_LABEL_LENGTH, widget=_LABEL_INPUT
    )
    score = forms.FloatField(
        label="Threshold",
        max_value=1,
        required=False,
        help_text="Leave it empty for the model's own.",
    )

    def __init__(self, model: ScanModel, *given: Any) -> None:
        super().__init__(*given)
        self._model = model

    def clean_label(self) -> str:
        return _known_label(self.cleaned_data["label"], self._model)

    def clean_score(self) -> float | None:
        least = max(score_floor(self._model.facts.labels), 0.0001)
        if (score := self.cleaned_data["score"]) is None:
            return None
        if score < least:
            raise forms.ValidationError(f"Give {least:g} or more.")
        return round(float(score), 4)  # stored scores are exact to four decimals


class _AlertForm(forms.ModelForm):  # type: ignore[type-arg]
    target = forms.CharField(
        label="Send to",
        max_length=1000,
        help_text="A mail address, or a webhook's https:// address.",
    )

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data, instance=AlertRule(project=project))
        self.initial["silent_hours"] = 24
        site: Any = self.fields["site"]
        site.queryset, site.empty_label = project.sites.all(), "Any site"
        self.fields["quiet_minutes"].label = "At most one message in (minutes)"

    def clean_target(self) -> str:
        target = str(self.cleaned_data["target"])
        if not AlertRule(target=target).is_webhook:
            validate_email(target)
            if not settings.EMAIL_HOST:
                raise forms.ValidationError(
                    "This server cannot send mail until its operator sets WINGBEAT_EMAIL_URL."
                )
            return target
        URLValidator(["http", "https"])(target)
        try:
            webhooks.resolve(target)
        except webhooks.NotDeliveredError as error:
            raise forms.ValidationError(str(error)) from error
        return target


class SoundAlertForm(_AlertForm):
    prefix = "sound"

    class Meta:
        model = AlertRule
        fields = ["label", "least_score", "site", "target", "quiet_minutes"]
        labels = {"label": "Species or sound", "least_score": "Score from"}
        help_texts = {
            "label": "Leave it empty for any.",
            "least_score": "Leave it empty for every detection.",
        }
        widgets = {"label": _LABEL_INPUT}

    def clean_label(self) -> str:
        text = self.cleaned_data["label"]
        return _known_label(text, cached_model(self.instance.project.model_id)) if text else ""


class SilenceAlertForm(_AlertForm):
    prefix = "silence"
    silent_hours = forms.IntegerField(label="Silent for (hours)", min_value=1)

    class Meta:
        model = AlertRule
        fields = ["silent_hours", "site", "target", "quiet_minutes"]
