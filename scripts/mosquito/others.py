"""Generated sounds that are not mosquitoes.

Each function gives ``seconds`` of audio, different on every call.
"""

import numpy as np
from numpy.random import Generator

from .signals import Signal, add, between, coloured, fade, noise, timbre, times_s, tone, wander


def birds(rng: Generator, seconds: float) -> Signal:
    """Phrases of whistles, sweeps and harsh notes."""
    return _callers(rng, seconds, pitch_hz=(900, 3800), note_s=(0.03, 0.5), sweep=0.25)


def hoots(rng: Generator, seconds: float) -> Signal:
    """Doves, owls and cuckoos: nearly pure notes at a mosquito's pitch."""
    return _callers(
        rng, seconds, pitch_hz=(250, 1000), note_s=(0.12, 1.2), sweep=0.07, max_harmonics=3
    )


def cries(rng: Generator, seconds: float) -> Signal:
    """Ducks, gulls, crows, sheep and dogs: notes rich in harmonics."""
    return _callers(
        rng, seconds, pitch_hz=(150, 1100), note_s=(0.08, 0.8), sweep=0.15, max_harmonics=20
    )


def howls(rng: Generator, seconds: float) -> Signal:
    """Cats, cattle, wolves and cocks: long notes rich in harmonics, that rise and fall."""
    return _callers(rng, seconds, pitch_hz=(100, 900), note_s=(0.6, 2), sweep=0.2, max_harmonics=20)


def _callers(
    rng: Generator,
    seconds: float,
    *,
    pitch_hz: tuple[float, float],
    note_s: tuple[float, float],
    sweep: float,
    max_harmonics: int = 4,
) -> Signal:
    track = np.zeros(len(times_s(seconds)))
    for _ in range(rng.integers(1, 4)):
        pitch = between(rng, *pitch_hz)
        length_s = between(rng, *note_s)
        level = between(rng, 0.1, 1)
        strengths = timbre(rng, int(rng.integers(1, max_harmonics + 1)))
        if max_harmonics < 5:
            strengths[1:] *= between(rng, 0.02, 0.3)
        now_s = rng.uniform(0, 1.5)
        pause_s = between(rng, 0.04, 0.5)
        while now_s < seconds:
            this_note_s = length_s * between(rng, 0.6, 1.6)
            arc = np.linspace(-1, 1, len(times_s(this_note_s)))
            contour = sweep * (rng.normal() * arc - abs(rng.normal()) * arc**2 + rng.normal(0, 0.5))
            contour += between(rng, 0.001, 0.02) * wander(rng, this_note_s, between(rng, 8, 80))
            note = tone(rng, pitch * np.exp(contour), strengths)
            add(
                track,
                now_s,
                level
                * note
                * fade(this_note_s, this_note_s * between(rng, 0.05, 0.4), this_note_s / 4),
            )
            now_s += this_note_s + pause_s + (rng.uniform(0.4, 2) if rng.random() < 0.25 else 0)
    return track


def frogs(rng: Generator, seconds: float) -> Signal:
    """A chorus of pulsed croaks and trills."""
    track = np.zeros(len(times_s(seconds)))
    carrier_hz = between(rng, 250, 3000)
    pulse_hz = between(rng, 12, 220)
    call_s = between(rng, 0.1, 3)
    for _ in range(rng.integers(1, 6)):
        time = times_s(call_s)
        since_pulse = (time * pulse_hz * between(rng, 0.9, 1.1)) % 1
        pitch = carrier_hz * between(rng, 0.9, 1.1) * (1 + rng.normal(0, 0.04) * time / call_s)
        call = tone(rng, pitch, timbre(rng, 3)) * np.exp(-since_pulse * rng.uniform(2, 9))
        call *= fade(call_s, call_s / 5, call_s / 8) * between(rng, 0.1, 1)
        for start_s in np.arange(rng.uniform(0, 1.5), seconds, call_s + between(rng, 0.1, 2)):
            add(track, start_s + rng.uniform(0, 0.08), call)
    return track


def engine(rng: Generator, seconds: float) -> Signal:
    """Many close harmonics of a firing rate that drifts or revs, over a roar."""
    drift = between(rng, 0.002, 0.25) * wander(rng, seconds, between(rng, 0.1, 1))
    pitch = between(rng, 18, 190) * np.exp(drift + 0.003 * wander(rng, seconds, 20))
    firing = coloured(rng, tone(rng, pitch, timbre(rng, 50)), tilt=2, ripple_db=6)
    return (firing + noise(rng, seconds) * between(rng, 0.05, 1)) * np.exp(
        0.5 * wander(rng, seconds, 0.3)
    )


def drone(rng: Generator, seconds: float) -> Signal:
    """Far traffic, aircraft or a trilling toad: a partial or three that glide but never waver."""
    glide = between(rng, 0.003, 0.12) * wander(rng, seconds, between(rng, 0.05, 0.4))
    pitch = between(rng, 120, 1600) * np.exp(glide)
    track = np.zeros(len(glide))
    related = rng.random() < 0.5
    for number in range(1, rng.choice([1, 1, 2, 3, 5]) + 1):
        ratio = number if related else between(rng, 0.6, 3)
        # Distance makes each partial flicker, which also widens it.
        flicker = 1 + between(rng, 0.1, 3) * wander(rng, seconds, between(rng, 2, 40))
        track += tone(rng, pitch * ratio, [between(rng, 0.2, 1)]) * flicker
    return track * np.exp(between(rng, 0.1, 1.2) * wander(rng, seconds, between(rng, 0.2, 1)))


def chorus(rng: Generator, seconds: float) -> Signal:
    """Many birds at once, blurred by distance."""
    return np.sum([birds(rng, seconds) for _ in range(4)], axis=0)


def hum(rng: Generator, seconds: float) -> Signal:
    """Mains hum and buzz, or the fixed whine of a fan or a recorder."""
    mains = rng.random() < 0.6
    pitch = rng.choice([50, 60, 100, 120]) if mains else between(rng, 140, 1500)
    strengths = timbre(rng, 60) * 10 ** rng.normal(0, 0.4, 60)
    strengths[1::2] *= rng.choice([1, 0.05])
    steady = tone(
        rng, pitch * (1 + between(rng, 1e-5, 1e-3) * wander(rng, seconds, 0.5)), strengths
    )
    return steady * np.exp(between(rng, 0.01, 0.4) * wander(rng, seconds, 0.5))


def alarms(rng: Generator, seconds: float) -> Signal:
    """Sirens, horns and beeps."""
    time = times_s(seconds)
    pitch = between(rng, 300, 1300)
    cycle = np.sin(2 * np.pi * time * between(rng, 0.15, 4))
    kind = rng.integers(3)
    contour = (0.3 * cycle, 0.12 * np.sign(cycle), 0 * cycle)[kind]
    return tone(rng, pitch * np.exp(contour), timbre(rng, 10)) * (cycle > 0 if kind == 2 else 1)


def music(rng: Generator, seconds: float) -> Signal:
    """One to four plucked, bowed, blown or sung parts, sometimes with drums."""
    track = np.zeros(len(times_s(seconds)))
    key_hz = between(rng, 55, 110)
    beat_s = between(rng, 0.15, 0.6)
    scale = np.add.outer(12 * np.arange(6), [0, 2, rng.choice([3, 4]), 5, 7, 9, 10]).ravel()
    for _ in range(rng.integers(1, 5)):
        strengths = timbre(rng, int(rng.integers(3, 20)))
        degree = int(rng.integers(4, 28))
        plucked = rng.random() < 0.4
        vibrato = rng.choice([0, between(rng, 0.003, 0.03)])
        attack_s = 0.005 if plucked else between(rng, 0.02, 0.3)
        glide = 0 if plucked else rng.choice([0, 0.06])
        now_s = 0.0
        pace = rng.choice([1, 1, 2, 4])
        level = between(rng, 0.2, 1)
        while now_s < seconds:
            note_s = beat_s * pace * rng.choice([1, 1, 2, 3])
            degree = int(np.clip(degree + rng.integers(-3, 4), 0, 31))
            time = times_s(note_s)
            bend = vibrato * np.sin(2 * np.pi * rng.uniform(4.5, 7) * time) - glide * np.exp(
                -time / 0.06
            )
            bend += between(rng, 1e-4, 0.003) * wander(rng, note_s, 6)
            note = tone(rng, key_hz * 2 ** (scale[degree] / 12) * np.exp(bend), strengths)
            decay = np.exp(-time / between(rng, 0.2, 1.5)) if plucked else 1
            add(
                track,
                now_s,
                level * note * decay * fade(note_s, attack_s, 0.04) * (rng.random() < 0.9),
            )
            now_s += note_s
    if rng.random() < 0.4:
        for start_s in np.arange(0, seconds, 2 * beat_s):
            add(track, start_s, noise(rng, 0.2) * np.exp(-times_s(0.2) * 30))
    return track


def knocks(rng: Generator, seconds: float) -> Signal:
    """Drops, taps and a hand on the recorder."""
    track = np.zeros(len(times_s(seconds)))
    for start_s in rng.uniform(0, seconds, int(seconds * between(rng, 0.2, 6)) + 1):
        knock_s = between(rng, 0.02, 0.4)
        time = times_s(knock_s)
        ring = np.sin(2 * np.pi * between(rng, 150, 3000) * time) * rng.choice([0, 0, 2])
        add(
            track,
            start_s,
            (ring + noise(rng, knock_s)) * np.exp(-6 * time / knock_s) * between(rng, 0.5, 15),
        )
    return track


def weather(rng: Generator, seconds: float) -> Signal:
    """Gusts, rustles and far traffic."""
    gusts = between(rng, 0.05, 1) * wander(rng, seconds, between(rng, 0.2, 5))
    return noise(rng, seconds) * np.exp(gusts)


def coos(rng: Generator, seconds: float) -> Signal:
    """Doves' phrases and owls' trills: notes that follow closely, each a little hoarse."""
    track = np.zeros(len(times_s(seconds)))
    pitch_hz = between(rng, 280, 1100)
    strengths = timbre(rng, 4) * np.r_[1, np.full(3, between(rng, 0.01, 0.4))]
    trill_hz = between(rng, 5, 16)
    trill = rng.choice([0, 0, 0.04])
    hoarse = between(rng, 0.002, 0.05)
    now_s = rng.uniform(0, 1)
    while now_s < seconds:
        for _ in range(rng.integers(1, 6)):
            note_s = between(rng, 0.12, 1.5)
            time = times_s(note_s)
            contour = -between(rng, 0.02, 0.25) * np.linspace(-1, 1, len(time)) ** 4
            contour += trill * (time * trill_hz % 1) + hoarse * wander(rng, note_s, 90)
            beats = 1 - (trill > 0) * 0.8 * np.cos(np.pi * time * trill_hz) ** 2
            note = tone(rng, pitch_hz * np.exp(contour + rng.normal(0, 0.03)), strengths)
            add(track, now_s, note * beats * fade(note_s, 0.04, 0.05))
            now_s += note_s + between(rng, 0.03, 0.3)
        now_s += between(rng, 0.3, 2)
    return track


def bells(rng: Generator, seconds: float) -> Signal:
    """Cattle bells, chimes and clanks: fixed partials that are struck again and again."""
    track = np.zeros(len(times_s(seconds)))
    for _ in range(rng.integers(1, 5)):
        pitches_hz = between(rng, 250, 1400) * np.cumprod(np.r_[1, rng.uniform(1.2, 2.2, 3)])
        ring_s = between(rng, 0.2, 3)
        time = times_s(ring_s)
        ring = sum(tone(rng, np.full(len(time), hz), [rng.random() ** 2]) for hz in pitches_hz)
        for start_s in rng.uniform(0, seconds, int(seconds * between(rng, 0.3, 5))):
            add(track, start_s, ring * np.exp(-5 * time / ring_s) * between(rng, 0.1, 1))
    return track


def whines(rng: Generator, seconds: float) -> Signal:
    """Tyres, pipes, wind in wires and far choruses: noise in a few bands that are no harmonics."""
    track = np.zeros(len(times_s(seconds)))
    ratios = [1, between(rng, 1.15, 1.8), between(rng, 2.2, 2.8)]
    for pitch_hz in between(rng, 180, 3000) * rng.choice(ratios, rng.choice([1, 1, 2, 3]), False):
        drift = between(rng, 0.002, 0.08) * wander(rng, seconds, between(rng, 0.1, 1))
        width_hz = pitch_hz * between(rng, 0.005, 0.2)
        level = between(rng, 0.2, 1)
        swell = between(rng, 0.05, 1.2) * wander(rng, seconds, between(rng, 0.3, 4))
        for _ in range(2):
            carrier = tone(rng, pitch_hz * np.exp(drift), [level])
            track += carrier * wander(rng, seconds, width_hz) * np.exp(swell)
    return track


OTHER_SOUNDS = (
    birds,
    chorus,
    hoots,
    coos,
    cries,
    howls,
    frogs,
    engine,
    drone,
    whines,
    hum,
    alarms,
    bells,
    music,
    weather,
)
