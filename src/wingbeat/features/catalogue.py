"""The front ends that a model file can name."""

from wingbeat.features.front_end import FrontEnd, MelFrontEnd, WaveletFrontEnd
from wingbeat.features.patches import BumpPatches, HandcraftedPatches, MfccPatches, StftPatches

_KINDS: tuple[type[FrontEnd], ...] = (
    *(WaveletFrontEnd, MelFrontEnd),
    *(BumpPatches, StftPatches, MfccPatches, HandcraftedPatches),
)
FRONT_ENDS = {kind.name: kind for kind in _KINDS}
