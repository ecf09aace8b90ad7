"""Sample rates and event gaps that suit the sounds to be learnt."""

import numpy as np

from wingbeat.training.datasets.profiles import SoundProfile

USABLE_SHARE = 0.45  # of the sample rate; resamplers and recorders roll off above it
_RATES_HZ = (2000, 4000, 8000, 12000, 16000, 24000, 32000, 48000, 96000, 192000, 256000, 384000)


def median_duration_s(profiles: list[SoundProfile]) -> float:
    return float(np.median([profile.duration_s for profile in profiles]))


def longest_gap_s(profiles: list[SoundProfile], step_s: float) -> float:
    """Give the gap that events bridge: a fifth of a typical sound, up to three steps."""
    typical_steps = median_duration_s(profiles) / step_s
    return round(min(3, int(typical_steps / 5)) * step_s, 3)


def recorded_rate_hz(profiles: list[SoundProfile]) -> float:
    """Give the highest sample rate that is worth listening at."""
    # Listening above what some classes were recorded with would teach the recorder, not the call.
    # But a class that lies wholly up there, as bats do beside birds, cannot be given up.
    lowest_hz = min(profile.rate_hz for profile in profiles)
    needed = [profile.rate_hz for profile in profiles if profile.low_hz > lowest_hz / 3]
    return min(max([lowest_hz, *needed]), _RATES_HZ[-1])


def rate_for(high_hz: float) -> int:
    """Give the lowest usual sample rate that holds this frequency."""
    return next((rate for rate in _RATES_HZ if USABLE_SHARE * rate >= high_hz), _RATES_HZ[-1])
