"""How the `wavelet` and `mel` recipes take their settings from the sounds to be learnt."""

import math
from dataclasses import asdict, dataclass, replace

import numpy as np

from wingbeat.features.front_end import FrontEnd
from wingbeat.features.mel import mel_edges_hz
from wingbeat.features.transform import MelTransform, WaveletTransform
from wingbeat.training.datasets.profiles import SoundProfile
from wingbeat.training.recipes.settings import Settings

_RATES_HZ = (2000, 4000, 8000, 12000, 16000, 24000, 32000, 48000, 96000, 192000, 256000, 384000)
USABLE_SHARE = 0.45  # of the sample rate; resamplers and recorders roll off above it
_FEWEST_OCTAVES = 3
_ULTRASOUND_HZ = 24000
_ULTRASOUND_SPEED = 4
_MU = 3.0
# Crops are centred on calls, so calls are commoner in batches than in audio. This much is added
# to the logits in the loss for timed labels, so that scores do not inherit those odds.
_TIMED_OFFSET = 0.4
_NOISE_LIKE = -0.1  # a faint tone measures near 0, as noise does; only clicks fall well below
_FLOOR_STEPS = 15


@dataclass(frozen=True)
class _Resolution:
    """``overlap`` is a wavelet's half-width in band spacings. ``headroom`` multiplies the top
    of the measured band, since a tone's faint harmonics still say much about it.
    """

    bands: int
    frames_a_step: int
    overlap: float
    headroom: float
    most_octaves: int
    shift_bands: int


# Both give the network the same number of values a second.
_FINE_IN_FREQUENCY = _Resolution(
    bands=128, frames_a_step=4, overlap=1.25, headroom=2, most_octaves=5, shift_bands=1
)
_FINE_IN_TIME = _Resolution(
    bands=64, frames_a_step=8, overlap=2.4, headroom=1.25, most_octaves=8, shift_bands=3
)


@dataclass(frozen=True)
class Plan:
    """The settings that were taken from the data.

    ``dilations`` set the network's time context, which lies in the past unless it ``looks_ahead``.
    Its logits are then averaged over ``smoothing_steps`` to each side. Training shifts pitch by up
    to ``shift_bands``.
    """

    front_end: FrontEnd
    dilations: tuple[int, ...]
    smoothing_steps: int
    shift_bands: int
    longest_gap_s: float
    shortest_s: float = 0.0
    timed_offset: float = _TIMED_OFFSET
    looks_ahead: bool = True


def plan_wavelet(profiles: list[SoundProfile], settings: Settings) -> Plan:
    long_tones = np.mean(
        [each.tonality > _NOISE_LIKE and each.duration_s >= 1 for each in profiles]
    )
    resolution = _FINE_IN_FREQUENCY if long_tones > 2 / 3 else _FINE_IN_TIME
    low_hz, high_hz, rate_hz = _band(profiles, resolution, settings)
    bands, mu = settings.get("bands", resolution.bands), settings.get("mu", _MU)
    if bands % 8:
        raise ValueError("bands must be a multiple of 8")
    step_s = 0.1 / (_ULTRASOUND_SPEED if high_hz > _ULTRASOUND_HZ else 1)
    typical_steps = float(np.median([each.duration_s for each in profiles])) / step_s
    spacing = math.log(high_hz / low_hz) / (bands - 1)
    front_end = WaveletTransform(
        rate_hz=rate_hz,
        low_hz=low_hz,
        high_hz=high_hz,
        bands=bands,
        hop=round(rate_hz * step_s / resolution.frames_a_step),
        stride=resolution.frames_a_step,
        floor_steps=_FLOOR_STEPS,
        mu=mu,
        sigma=settings.get("sigma", round(mu * resolution.overlap * spacing, 3)),
    )
    dilations = (1,) if typical_steps < 3 else (1, 2) if typical_steps < 6 else (1, 2, 4)
    # A sound that lasts for seconds is judged better over a good part of its length.
    smoothing_steps = min(20, int(min(each.duration_s for each in profiles) / step_s / 5))
    gap_s = longest_gap_s(profiles, step_s)
    return Plan(front_end, dilations, smoothing_steps, resolution.shift_bands, gap_s)


def plan_mel(profiles: list[SoundProfile], settings: Settings) -> Plan:
    """The wavelet plan on mel bands, with a window about as long as the scalogram's frames."""
    plan = plan_wavelet(profiles, settings)
    front = plan.front_end
    shared = {k: v for k, v in asdict(front).items() if k not in ("mu", "sigma")}
    edges_hz = mel_edges_hz(front.low_hz, front.high_hz, front.bands)
    # Any shorter, and the narrowest band could fall between two Fourier bins.
    shortest = math.ceil(math.log2(front.rate_hz / (edges_hz[2] - edges_hz[0])))
    window = 1 << max(round(math.log2(2 * front.hop)), shortest)
    return replace(plan, front_end=MelTransform(**shared, window=window))


def longest_gap_s(profiles: list[SoundProfile], step_s: float) -> float:
    """Events bridge a fifth of a typical sound's length, up to three steps."""
    typical_steps = float(np.median([each.duration_s for each in profiles])) / step_s
    return round(min(3, int(typical_steps / 5)) * step_s, 3)


def recorded_rate_hz(profiles: list[SoundProfile]) -> float:
    """The highest sample rate that is worth listening at."""
    # Listening above what some classes were recorded with would teach the recorder, not the call.
    # But a class that lies wholly up there, as bats do beside birds, cannot be given up.
    lowest_hz = min(each.rate_hz for each in profiles)
    needed = [each.rate_hz for each in profiles if each.low_hz > lowest_hz / 3]
    return min(max([lowest_hz, *needed]), _RATES_HZ[-1])


def rate_for(high_hz: float) -> int:
    """The lowest usual sample rate that holds this frequency."""
    return next((rate for rate in _RATES_HZ if USABLE_SHARE * rate >= high_hz), _RATES_HZ[-1])


def _band(
    profiles: list[SoundProfile], shape: _Resolution, settings: Settings
) -> tuple[float, float, int]:
    """Cover every class with room to spare, at the lowest rate that does."""
    low_hz = settings.get("low_hz", min(each.low_hz for each in profiles) / 1.5)
    top_hz = max(4 * low_hz, *(each.high_hz for each in profiles))
    high_hz = min(top_hz * shape.headroom, USABLE_SHARE * recorded_rate_hz(profiles))
    rate_hz = settings.get("rate_hz", rate_for(settings.get("high_hz", 0.75 * high_hz)))
    high_hz = settings.get("high_hz", min(high_hz, USABLE_SHARE * rate_hz))
    low_hz = min(max(low_hz, high_hz / 2**shape.most_octaves), high_hz / 2**_FEWEST_OCTAVES)
    return round(settings.get("low_hz", low_hz), 1), round(high_hz, 1), rate_hz
