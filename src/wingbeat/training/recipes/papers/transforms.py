"""The papers' transforms, at a sample rate that suits the sounds.

Each function raises ValueError where the settings do not go together.
"""

import math
from typing import Any

from wingbeat.features.patches import BumpPatches, HandcraftedPatches, MfccPatches, StftPatches
from wingbeat.training.datasets.profiles import SoundProfile
from wingbeat.training.recipes.settings import Settings
from wingbeat.training.recipes.sizing import USABLE_SHARE, recorded_rate_hz

_PAPER_RATE_HZ = 8000
_PAPER_LOW_HZ = 120.0
_RUMBLE_HZ = 300
_RUMBLE_RATE_HZ = 1000
_MAX_OCTAVES = 6
_LEVEL_REACH_FRAMES = 48  # 1.5 s at the paper's rate
_MLP_RATE_HZ = 22050
_MLP_FRAME_S = 0.04
_MLP_WINDOW_S = 15.0


def wavelet_patches(profiles: list[SoundProfile], settings: Settings) -> BumpPatches:
    fields = _common_fields(profiles, settings)
    rate_hz = fields["rate_hz"]
    high_hz = settings.get("high_hz", USABLE_SHARE * rate_hz)
    low_hz = max(_PAPER_LOW_HZ * min(1, rate_hz / _PAPER_RATE_HZ), high_hz / 2**_MAX_OCTAVES)
    fields |= {name: settings[name] for name in ("bands", "mu", "sigma")}
    return BumpPatches(**fields, low_hz=settings.get("low_hz", low_hz), high_hz=high_hz)


def stft_patches(profiles: list[SoundProfile], settings: Settings) -> StftPatches:
    return StftPatches(**_fourier_fields(profiles, settings))


def handcrafted_patches(profiles: list[SoundProfile], settings: Settings) -> HandcraftedPatches:
    return HandcraftedPatches(**_fourier_fields(profiles, settings))


def mfcc_patches(profiles: list[SoundProfile], settings: Settings) -> MfccPatches:
    fields = _fourier_fields(profiles, settings)
    fields |= {name: settings[name] for name in ("low_hz", "high_hz", "bands") if name in settings}
    return MfccPatches(**fields, coefficients=settings["coefficients"])


def long_mfcc_patches(profiles: list[SoundProfile], settings: Settings) -> MfccPatches:
    """Use the MFCC paper's frames and windows, which it gives in seconds."""
    audible_hz = min(_MLP_RATE_HZ, round(recorded_rate_hz(profiles)))
    rate_hz = settings.get("rate_hz", max(audible_hz, _rate_hz(profiles, settings)))
    hop = settings.get("hop", round(_MLP_FRAME_S / 2 * min(rate_hz, 2 * _MLP_RATE_HZ)))
    width = round(_MLP_WINDOW_S * rate_hz / hop)
    sizes = {"rate_hz": rate_hz, "hop": hop, "window": 2 * hop, "width": width}
    return mfcc_patches(profiles, {**sizes, **settings})


def _common_fields(profiles: list[SoundProfile], settings: Settings) -> dict[str, Any]:
    return {
        "rate_hz": settings.get("rate_hz") or _rate_hz(profiles, settings),
        "hop": settings["hop"],
        "stride": settings["width"],
        "floor_steps": round(_LEVEL_REACH_FRAMES / settings["width"]),
        "logarithm": settings.get("logarithm", True),
        "keep_level": settings["keep_level"],
        "average": settings["average"],
    }


def _fourier_fields(profiles: list[SoundProfile], settings: Settings) -> dict[str, Any]:
    fields = _common_fields(profiles, settings)
    window = settings["window"]
    high_hz = fields["rate_hz"] / 2
    return fields | {"window": window, "bands": window // 2, "low_hz": 1.0, "high_hz": high_hz}


def _rate_hz(profiles: list[SoundProfile], settings: Settings) -> int:
    """Double the paper's 8 kHz until it holds the sounds."""
    top_hz = max(profile.high_hz for profile in profiles)
    if top_hz < _RUMBLE_HZ and "high_hz" not in settings:
        return _RUMBLE_RATE_HZ
    needed_hz = settings.get("high_hz", 0.75 * top_hz) / USABLE_SHARE
    doublings = max(0, math.ceil(math.log2(needed_hz / _PAPER_RATE_HZ)))
    return int(min(_PAPER_RATE_HZ * 2**doublings, round(recorded_rate_hz(profiles))))
