"""The front end of a `CLASSIFIER-FRONTEND` recipe: the paper's, at a rate that suits the sounds."""

import math
from typing import Any

from wingbeat.features.patches import (
    BumpPatches,
    HandcraftedPatches,
    MfccPatches,
    PatchTransform,
    StftPatches,
)
from wingbeat.training.datasets.profiles import SoundProfile
from wingbeat.training.recipes.convnet.plan import USABLE_SHARE, recorded_rate_hz
from wingbeat.training.recipes.settings import Settings

_PAPER_RATE_HZ, _PAPER_LOW_HZ = 8000, 120.0
_RUMBLE_HZ, _RUMBLE_RATE_HZ = 300, 1000
_MOST_OCTAVES = 6
_LEVEL_REACH_FRAMES = 48  # 1.5 s at the paper's rate
_MLP_RATE_HZ, _MLP_FRAME_S, _MLP_WINDOW_S = 22050, 0.04, 15.0


def plan_patches(kind: str, profiles: list[SoundProfile], settings: Settings) -> PatchTransform:
    """Raises ValueError where the settings do not go together."""
    rate_hz = settings.get("rate_hz") or _rate_hz(profiles, settings)
    shared: dict[str, Any] = {
        "rate_hz": rate_hz,
        "hop": settings["hop"],
        "stride": settings["width"],
        "floor_steps": round(_LEVEL_REACH_FRAMES / settings["width"]),
        "logarithm": settings.get("logarithm", True),
        "keep_level": settings["keep_level"],
        "average": settings["average"],
    }
    if kind == "wavelet":
        high_hz = settings.get("high_hz", USABLE_SHARE * rate_hz)
        low_hz = max(_PAPER_LOW_HZ * min(1, rate_hz / _PAPER_RATE_HZ), high_hz / 2**_MOST_OCTAVES)
        shape = {name: settings[name] for name in ("bands", "mu", "sigma")}
        return BumpPatches(
            **shared, **shape, low_hz=settings.get("low_hz", low_hz), high_hz=high_hz
        )
    shared |= {"window": settings["window"], "low_hz": 1.0, "high_hz": rate_hz / 2}
    if kind == "mfcc":
        shared |= {name: settings[name] for name in ("low_hz", "high_hz") if name in settings}
        return MfccPatches(**shared, bands=settings["bands"], coefficients=settings["coefficients"])
    fourier = StftPatches if kind == "stft" else HandcraftedPatches
    return fourier(**shared, bands=settings["window"] // 2)


def long_windows(profiles: list[SoundProfile], settings: Settings) -> Settings:
    """Fill in the MFCC paper's frames and windows, which it gives in seconds."""
    audible_hz = min(_MLP_RATE_HZ, round(recorded_rate_hz(profiles)))
    rate_hz = settings.get("rate_hz", max(audible_hz, _rate_hz(profiles, settings)))
    hop = settings.get("hop", round(_MLP_FRAME_S / 2 * min(rate_hz, 2 * _MLP_RATE_HZ)))
    width = round(_MLP_WINDOW_S * rate_hz / hop)
    return {"rate_hz": rate_hz, "hop": hop, "window": 2 * hop, "width": width, **settings}


def _rate_hz(profiles: list[SoundProfile], settings: Settings) -> int:
    """The paper's 8 kHz, doubled until it holds the sounds."""
    top_hz = max(each.high_hz for each in profiles)
    if top_hz < _RUMBLE_HZ and "high_hz" not in settings:
        return _RUMBLE_RATE_HZ
    needed_hz = settings.get("high_hz", 0.75 * top_hz) / USABLE_SHARE
    rate_hz = _PAPER_RATE_HZ << max(0, math.ceil(math.log2(needed_hz / _PAPER_RATE_HZ)))
    return int(min(rate_hz, round(recorded_rate_hz(profiles))))
