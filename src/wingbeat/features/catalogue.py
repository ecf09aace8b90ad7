"""The front ends that a model file can name."""

from wingbeat.features.embedding import EmbeddingFrontEnd
from wingbeat.features.front_end import FrontEnd, MelFrontEnd, WaveletFrontEnd
from wingbeat.features.patches import BumpPatches, HandcraftedPatches, MfccPatches, StftPatches

_KINDS: tuple[type[FrontEnd], ...] = (
    *(WaveletFrontEnd, MelFrontEnd, EmbeddingFrontEnd),
    *(BumpPatches, StftPatches, MfccPatches, HandcraftedPatches),
)
FRONT_ENDS = {kind.name: kind for kind in _KINDS}
