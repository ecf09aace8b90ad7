"""Generated mosquitoes. Each function gives ``seconds`` of flight near ``pitch_hz``."""

import numpy as np
from numpy.random import Generator

from .signals import Signal, between, fade, timbre, times_s, tone, wander


def mosquitoes(rng: Generator, seconds: float, pitch_hz: float) -> Signal:
    """One insect or a cageful, wavering in pitch and loudness as they steer and pass."""
    strengths = timbre(rng, 8)
    strengths[0] *= between(rng, 0.15, 1.5)
    unrest = between(rng, 0.4, 2)
    passing = between(rng, 0.15, 0.9)
    samples = np.zeros(len(times_s(seconds)))
    for _ in range(rng.choice([1, 1, 1, 2, 3, 6])):
        contour = rng.normal(0, 0.035) + unrest * (
            between(rng, 0.006, 0.025) * wander(rng, seconds, between(rng, 0.5, 2))
            + between(rng, 0.006, 0.02) * wander(rng, seconds, between(rng, 4, 12))
            + between(rng, 0.002, 0.008) * wander(rng, seconds, 30)
        )
        level = passing * wander(rng, seconds, between(rng, 0.7, 4))
        # Each harmonic is radiated in its own directions, so each fades on its own.
        for number, strength in enumerate(strengths, start=1):
            partial = tone(rng, number * pitch_hz * np.exp(contour), [strength])
            samples += partial * np.exp(level + 0.3 * wander(rng, seconds, 4))
    return samples / np.median(np.abs(samples)) * fade(seconds, 0.15, 0.15)


def passing(rng: Generator, seconds: float, pitch_hz: float) -> Signal:
    """One insect that now and then brushes the microphone, where its high harmonics swell."""
    samples = _insect(rng, seconds, pitch_hz, _strengths(rng), nearness=between(rng, 0.4, 1.3))
    return samples / np.median(np.abs(samples)) * fade(seconds, 0.1, 0.1)


def colony(rng: Generator, seconds: float, pitch_hz: float) -> Signal:
    """So many insects that their tones blur into bands, with one or another coming close."""
    strengths = _strengths(rng)
    spread = between(rng, 0.02, 0.07)
    nearness = between(rng, 0.4, 1.2)
    samples = np.zeros(len(times_s(seconds)))
    for _ in range(round(between(rng, 4, 14))):
        insect_hz = pitch_hz * np.exp(rng.normal(0, spread))
        samples += _insect(rng, seconds, insect_hz, strengths, nearness=nearness)
    return samples / np.median(np.abs(samples)) * fade(seconds, 0.2, 0.2)


def _strengths(rng: Generator) -> Signal:
    strengths = np.arange(1, 10) ** -rng.uniform(0.8, 2.2) * 10 ** rng.normal(0, 0.17, 9)
    strengths[0] *= between(rng, 0.15, 1.2)  # small microphones lose the fundamental
    return strengths


def _insect(
    rng: Generator, seconds: float, pitch_hz: float, strengths: Signal, *, nearness: float
) -> Signal:
    contour = between(rng, 0.3, 1.6) * (
        between(rng, 0.008, 0.03) * wander(rng, seconds, between(rng, 0.5, 3))
        + between(rng, 0.006, 0.02) * wander(rng, seconds, between(rng, 5, 14))
        + between(rng, 0.002, 0.008) * wander(rng, seconds, 40)
    )
    level = nearness * wander(rng, seconds, between(rng, 1, 5))
    pitch = pitch_hz * np.exp(contour)
    low = tone(rng, pitch, strengths[:1]) * np.exp(0.4 * wander(rng, seconds, 4))
    low += tone(rng, 2 * pitch, strengths[1:2])
    high = tone(rng, pitch, np.r_[0, 0, strengths[2:]]) * np.exp(0.3 * level)
    return np.asarray((low + high) * np.exp(level))


FLIGHTS = (mosquitoes, passing, colony)
