"""The picture of the example's barrel and dog, in the camera and in the segmentation."""

import runpy
from pathlib import Path

import numpy as np
from world import CLASS_COLOURS, save_sheet

from platepatrol.envs.tasks.plates.task import PlatePatrolEnv

EXAMPLE = Path(__file__).parents[2] / "examples" / "extending" / "own_entities.py"

if __name__ == "__main__":
    track = runpy.run_path(str(EXAMPLE))["track"]
    with PlatePatrolEnv((2560, 1440), track=track, sensors=["segmentation"]) as env:
        seen, _ = env.reset(seed=34, options={"start": (-0.36, -1.2, 0.0)})
        colours = np.resize(CLASS_COLOURS, (len(env.classes), 3))
    colours[-2:] = (230, 40, 40), (255, 220, 40)
    middle = np.s_[650:965, 1130:1690]
    tiles = {
        "camera": seen["camera"][middle],
        "segmentation": colours[seen["segmentation"][middle]],
    }
    save_sheet("extending", tiles, 2)
