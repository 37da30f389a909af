"""Training on a folder of patches, with each optional step judged on patches held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from platepatrol.core.arrays import Image
from platepatrol.datasets import Progress, unwatched
from platepatrol.datasets.vehicles.mining import Backdrop, mine, mosaics
from platepatrol.datasets.vehicles.patches import Patches
from platepatrol.datasets.vehicles.pipeline import VehicleClassifier
from platepatrol.datasets.vehicles.tuning import grid_search
from platepatrol.perception.images import load_image
from platepatrol.perception.vehicles import Features, SearchArea, VehicleModel, dash_camera_areas

PARTS = 5
"""The last is held out."""

_HARD_SHARE = 0.25  # of the patches; more would outweigh the vehicles
_PRICE = 0.005  # the accuracy on patches that fewer false alarms are worth


@dataclass(frozen=True)
class Settings:
    features: Features = field(default_factory=Features)
    areas: tuple[SearchArea, ...] = dash_camera_areas()
    search: bool = False
    mine: bool = False
    backgrounds: Sequence[Path] = ()
    """Frames with no vehicle in them, to mine as well as the non-vehicles."""
    seed: int = 0


@dataclass(frozen=True)
class Step:
    """How the model did on what was held out, after one step. It is kept only if it helped."""

    name: str
    accuracy: float
    roc_auc: float
    false_alarms: int | None
    """Windows taken for vehicles where there are none. Counted only when mining."""
    helped: bool | None = None


@dataclass(frozen=True)
class Training:
    model: VehicleModel
    C: float
    held_out: int
    steps: list[Step]


def train_vehicles(
    patches: Patches, settings: Settings = Settings(), progress: Progress = unwatched
) -> Training:
    """The model that is returned is trained once more, on all the patches."""
    is_held = patches.parts(PARTS) == PARTS - 1
    taught, held = patches[~is_held], patches[is_held]
    cut = len(settings.backgrounds) - len(settings.backgrounds) // PARTS

    def backdrops(part: Patches, frames: Sequence[Path]) -> Iterator[Backdrop]:
        yield from mosaics(part.images[~part.is_vehicle])
        for done, path in enumerate(frames):
            progress("Searching backgrounds", done, len(frames))
            yield Backdrop(load_image(path), settings.areas)

    def judged(name: str, trained: VehicleClassifier) -> Step:
        decisions = trained.decision_function(held.images)
        unseen = backdrops(held, settings.backgrounds[cut:])
        return Step(
            name,
            float(np.mean((decisions > 0) == held.is_vehicle)),
            float(roc_auc_score(held.is_vehicle, decisions)),
            mine(trained.to_model(), unseen, 0)[1] if settings.mine else None,
        )

    progress("Training", 0, 2)
    hard = taught.images[:0]
    best = fitted(VehicleClassifier(settings.features, seed=settings.seed), taught, hard)
    steps = [kept := judged("start", best)]
    if settings.search:
        rival = fitted(grid_search(best, taught, progress), taught, hard)
        step = judged("grid search", rival)
        steps.append(replace(step, helped=step.roc_auc > kept.roc_auc))
        if steps[-1].helped:
            best, kept = rival, step
    if settings.mine:
        most = round(_HARD_SHARE * len(taught))
        found, _ = mine(best.to_model(), backdrops(taught, settings.backgrounds[:cut]), most)
        step = judged("hard negatives", fitted(best, taught, found))
        is_quieter = (step.false_alarms or 0) < (kept.false_alarms or 0)
        steps.append(replace(step, helped=is_quieter and step.accuracy >= kept.accuracy - _PRICE))
        if steps[-1].helped:
            hard = found
    progress("Training", 1, 2)
    model = fitted(best, patches, hard).to_model(areas=settings.areas)
    return Training(model, best.C, len(held), steps)


def fitted(like: VehicleClassifier, patches: Patches, hard: Image) -> VehicleClassifier:
    """A new classifier with those settings, trained on the patches and the hard negatives."""
    return VehicleClassifier(**like.get_params()).fit(
        np.concatenate([patches.images, hard]),
        np.concatenate([patches.is_vehicle, np.zeros(len(hard), bool)]),
    )
