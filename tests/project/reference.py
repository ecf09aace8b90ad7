"""A project's rules, as plainly as they can be put. This imports nothing of Wingbeat's.

A recording is a number, and is cut into a few clips. Models score whole clips, and people judge
whole clips, so a detection is a range of clip numbers.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from statistics import median
from typing import NamedTuple


@dataclass
class Model:
    """``scores(recording)`` gives each class's score in each clip."""

    name: str
    digest: str
    thresholds: dict
    scores: callable
    learnt_from: frozenset = frozenset()
    scanned: set = field(default_factory=set)


class Verdict(NamedTuple):
    """``answer`` is yes, no, unsure, or the class that sounds instead."""

    recording: int
    clip: int
    label: str
    answer: str
    author: str
    audit_of: str | None = None


class Found(NamedTuple):
    label: str
    clips: range
    score: float | None
    status: str


class Reference:
    def __init__(self, first_model):
        self.stated_starts = {}
        self.card_of = {}
        self.deployments = {}
        self.models = [first_model]
        self.history = [first_model]
        self.verdicts = {}
        self._chosen = defaultdict(dict)

    @property
    def model(self):
        return self.history[-1]

    @property
    def chosen(self):
        """Rule 7: thresholds belong to their model, which is its bytes."""
        return self._chosen[self.model.digest]

    @property
    def waiting(self):
        return set(self.stated_starts) - self.model.scanned

    def start(self, recording):
        start = self.stated_starts[recording]
        deployment = self.deployments.get(self.card_of[recording])
        if deployment is None:
            return start
        if start.tzinfo:
            return start.astimezone(deployment.zone)
        return start.replace(tzinfo=deployment.zone)

    def found(self, recording):
        """Rules 3 and 4: what counts in a recording, and what was rejected."""
        by_model = self.detections(recording, self.model.thresholds | self.chosen)
        unchosen = self.detections(recording, self.model.thresholds)
        found = list(by_model)
        for label, clip in sorted(self._words(recording)):
            is_heard = self._status(recording, label, [clip]) in ("confirmed", "disputed")
            taken = {taken for known, clips, _ in found if known == label for taken in clips}
            if is_heard and label != "background" and clip not in taken:
                passed_over = [
                    (known, clips, score)
                    for known, clips, score in unchosen
                    if known == label and clip in clips and taken.isdisjoint(clips)
                ]
                found += passed_over or [(label, range(clip, clip + 1), None)]
        return [
            Found(label, clips, score, self._status(recording, label, clips))
            for label, clips, score in found
        ]

    def counted(self, recording):
        return [found for found in self.found(recording) if found.status != "rejected"]

    def detections(self, recording, thresholds):
        """An event is a run of clips from 0.5 or the threshold up, whose best one reaches it."""
        if recording in self.waiting:
            return []
        events = []
        for label, scores in self.model.scores(recording).items():
            is_high = [score >= min(0.5, thresholds[label]) for score in scores]
            for _, run in groupby(range(len(scores)), is_high.__getitem__):
                clips = list(run)
                best = max(scores[clip] for clip in clips)
                if best >= thresholds[label]:
                    events.append((label, range(clips[0], clips[-1] + 1), best))
        return events

    def occupancy(self, label, recordings):
        """Rule 6: give each day of one site its scanned recordings' count, and 1, 0 or None."""
        scanned = defaultdict(int)
        present = set()
        confirmed = set()
        for recording in recordings:
            day = self.start(recording).date()
            statuses = [found.status for found in self.counted(recording) if found.label == label]
            if "confirmed" in statuses:
                confirmed.add(day)
            if recording not in self.waiting:
                scanned[day] += 1
                if statuses:
                    present.add(day)
        days = {day: (scanned.get(day, 0), 1) for day in confirmed}
        for day in scanned.keys() - confirmed:
            is_enough = 2 * scanned[day] >= median(scanned.values())
            was_searched = is_enough and label in self.model.thresholds
            days[day] = (scanned[day], int(day in present) if was_searched else None)
        return days

    def audit_population(self):
        """Rule 7: the recordings that an audit may speak for."""
        return self.model.scanned - self.model.learnt_from

    def audit_answers(self, label):
        """Give the last answer on each clip of today's population that was audited."""
        return {
            (verdict.recording, verdict.clip): verdict.answer
            for verdict in self.verdicts.values()
            if (verdict.audit_of, verdict.label) == (self.model.digest, label)
            and verdict.recording in self.audit_population()
        }

    def _words(self, recording):
        """Give, by class and clip, each person's last word, and the classes they were asked of."""
        verdicts = [verdict for verdict in self.verdicts.values() if verdict.recording == recording]
        words = defaultdict(dict)

        def say(label, clip, author, answer, asked):
            before, asked_before = words[label, clip].get(author, (answer, []))
            agreeing = asked_before if before == answer else []
            words[label, clip][author] = (answer, [*agreeing, asked])

        for turn, (_, clip, label, answer, author, _) in enumerate(verdicts):
            if answer in ("yes", "no", "unsure"):
                say(label, clip, author, answer, label)
                continue
            say(label, clip, author, "no", label)
            later = [v for v in verdicts[turn:] if (v.clip, v.author) == (clip, author)]
            # A plain no agrees that it is another species.
            is_changed = any(v.label == label and v.answer not in (answer, "no") for v in later)
            if not is_changed and all(v.answer != label for v in later):
                say(answer, clip, author, "yes", label)
            elif words[answer, clip].get(author, ["yes"])[0] != "yes":
                del words[answer, clip][author]  # taking it back does not revive what it replaced
        return words

    def _status(self, recording, label, clips):
        words = self._words(recording)
        statuses = [_clip_status(words, label, clip) for clip in clips]
        for status in ("confirmed", "disputed"):
            if status in statuses:
                return status
        if 2 * statuses.count("rejected") > len(statuses):
            return "rejected"
        if any(answer == "unsure" for clip in clips for answer, _ in words[label, clip].values()):
            return "unsure"
        # What was rejected does not come back because a lower threshold has widened it.
        narrower = [
            self._status(recording, label, inner)
            for known, inner, _ in self.detections(recording, self.model.thresholds)
            if known == label and set(inner) < set(clips)
        ]
        return "rejected" if set(narrower) == {"rejected"} else "unreviewed"


def _clip_status(words, label, clip):
    def is_said_by_another(answer, label, author):
        others = [word for name, word in words[label, clip].items() if name != author]
        return any(said == answer for said, _ in others)

    disputes = []
    for author, (answer, asked) in words[label, clip].items():
        if answer == "yes":
            holds_to_first = all(
                first != label and is_said_by_another("yes", first, author) for first in asked
            )
            disputes.append(holds_to_first or is_said_by_another("no", label, author))
    if disputes:
        return "disputed" if all(disputes) else "confirmed"
    is_denied = any(answer == "no" for answer, _ in words[label, clip].values())
    return "rejected" if is_denied or words["background", clip] else None
