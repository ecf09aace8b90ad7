"""The tables. After a change, run ``django-admin makemigrations server``."""

from wingbeat.web.hosted.models.accounts import Invitation, LoginAttempt, Token
from wingbeat.web.hosted.models.alerts import AlertEvent, AlertRule
from wingbeat.web.hosted.models.projects import (
    Device,
    Membership,
    Project,
    Role,
    ScanModel,
    Site,
    Threshold,
)
from wingbeat.web.hosted.models.recordings import (
    Detection,
    MailboxCursor,
    Recording,
    RecordingScores,
    ScanJob,
    Status,
    Tally,
)
from wingbeat.web.hosted.models.verdicts import Verdict

__all__ = [
    "AlertEvent",
    "AlertRule",
    "Detection",
    "Device",
    "Invitation",
    "LoginAttempt",
    "MailboxCursor",
    "Membership",
    "Project",
    "Recording",
    "RecordingScores",
    "Role",
    "ScanJob",
    "ScanModel",
    "Site",
    "Status",
    "Tally",
    "Threshold",
    "Token",
    "Verdict",
]
