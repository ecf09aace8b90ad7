"""Finding events in a stream soon after they end.

A model looks some seconds ahead, so its final scores come too late for an alert. An event is
therefore given early if it comes out the same under very different futures, and otherwise when
its scores are final.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from wingbeat.core.events import Detection
from wingbeat.core.signals import Floats, Scores
from wingbeat.inference.events import EventFinder
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model

_DUE_S = 1.8  # after an event's end
_IDLE_S = 1.2  # between looks, which still notices an end before it is due
_AGAIN_S = 0.3  # between looks while an event is overdue
_LOOP_S = 1.0
_SAME_SCORE = 0.02


def detect_live(blocks: Iterable[Floats], model: Model, rule: EventRule) -> Iterator[Detection]:
    """``blocks`` are at the model's rate. Their sizes change nothing."""
    listener = _Listener(model, rule)
    waiting, count = [np.empty(0, np.float32)], 0
    for block in blocks:
        waiting.append(block)
        count += len(block)
        while count >= listener.wanted:
            samples, rest = np.split(np.concatenate(waiting), [listener.wanted])
            waiting, count = [rest], len(rest)
            yield from listener.hear(samples)
    yield from listener.finish(np.concatenate(waiting))


class _Listener:
    """Holds the audio from step ``first`` on. Scores before step ``settled`` are final.

    ``wanted`` is how many samples it is to hear next.
    """

    def __init__(self, model: Model, rule: EventRule) -> None:
        self._model, self._front = model, model.front_end
        self._context = self._front.context_steps + model.manifest.network_steps
        self._held, self._first, self._settled = np.empty(0, np.float32), 0, 0
        self._finder, self._given_to_s = EventFinder(rule), dict[str, float]()
        self._look_again_in(_IDLE_S)

    def hear(self, samples: Floats) -> Iterator[Detection]:
        self._held = np.concatenate([self._held, samples])
        values = self._score(self._held)
        now = self._first + len(values)
        if (final := now - self._context) > self._settled:
            yield from self._new(self._finder.add(self._piece(values, final)))
            self._settled = final
        ripe_s, foreseen = now * self._front.step_s - _DUE_S + 1e-6, self._foreseen(values, now)
        early = [event for event in foreseen if event.end_s <= ripe_s and self._is_new(event)]
        if early:
            futures = [self._score(own)[: len(values)] for own in self._futures(early[0])]
            doubt = np.abs(np.subtract(futures, values)).max(axis=0)
            others = [self._foreseen(values + sign * doubt, now) for sign in (-1, 1)]
            yield from self._new(_as_far_as_agreed(early, others))
        waits_s = [event.end_s - ripe_s for event in foreseen if self._is_new(event)]
        self._look_again_in(min([_IDLE_S, *(own if own > 0 else _AGAIN_S for own in waits_s)]))
        keep = max(self._first, self._settled - self._context)
        self._held, self._first = self._held[(keep - self._first) * self._front.step :], keep

    def finish(self, samples: Floats) -> Iterator[Detection]:
        self._held = np.concatenate([self._held, samples])
        if len(self._held):
            values = self._score(self._held)
            yield from self._new(self._finder.add(self._piece(values, self._first + len(values))))
            yield from self._new(self._finder.finish())

    def _look_again_in(self, seconds: float) -> None:
        self.wanted = max(1, math.ceil(seconds / self._front.step_s - 1e-3)) * self._front.step

    def _score(self, samples: Floats) -> Floats:
        return self._model.score_power(self._front.power(samples))

    def _piece(self, values: Floats, stop: int) -> Scores:
        front, own = self._front, values[self._settled - self._first : stop - self._first]
        end = min(stop * front.step, self._first * front.step + len(self._held))
        return Scores(own, self._model.labels, front.step, front.rate_hz, end, self._settled)

    def _foreseen(self, values: Floats, now: int) -> list[Detection]:
        return list(self._finder.copy().add(self._piece(values, now)))

    def _futures(self, event: Detection) -> Iterator[Floats]:
        """The present going on as it is, and the event's last moments sounding again."""
        length, loop = self._context * self._front.step, round(_LOOP_S * self._front.rate_hz)
        end = max(loop, round(event.end_s * self._front.rate_hz) - self._first * self._front.step)
        for sound in (self._held[-loop:], self._held[end - loop : end]):
            yield np.concatenate([self._held, np.resize(np.r_[sound[::-1], sound], length)])

    def _is_new(self, event: Detection) -> bool:
        return event.start_s >= self._given_to_s.get(event.label, 0)

    def _new(self, events: Iterable[Detection]) -> Iterator[Detection]:
        for event in events:
            given_s = self._given_to_s.get(event.label, 0)
            # If one that was given early turns out to go on, the rest is an event of its own.
            if self._is_new(event) or event.end_s > given_s + _DUE_S / 2:
                self._given_to_s[event.label] = event.end_s
                yield replace(event, start_s=max(event.start_s, given_s))


def _as_far_as_agreed(
    events: list[Detection], others: list[list[Detection]]
) -> Iterator[Detection]:
    doubted = set()
    for event in events:
        alike = [
            any(
                replace(e, score=event.score) == event and abs(e.score - event.score) <= _SAME_SCORE
                for e in own
            )
            for own in others
        ]
        if all(alike) and event.label not in doubted:
            yield event
        else:
            doubted.add(event.label)  # those after it wait, to stay in order
