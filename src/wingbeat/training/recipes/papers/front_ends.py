# BRIDGE: use papers.recipe.patch_front_end
from wingbeat.training.recipes.papers.recipe import patch_front_end


def plan_patches(kind, profiles, settings):  # type: ignore
    return patch_front_end(kind, settings)
