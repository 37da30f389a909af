"""Every command that needs no window, on a small and a large input."""

from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from benchmarks.library import SIZES, observe
from benchmarks.timing import COMMAND, FIRST_SEED, run_command
from platepatrol.perception.clouds import cloud_from_depth, save_cloud
from platepatrol.perception.images import png_bytes

# Each may use what an earlier one wrote. {0} is small or large, and {1} is 1 or 10.
_COMMANDS = (
    "new-agent {0}.py",
    "track generated:{tiles}x{tiles} --seed {seed} --out {0}-town.png",
    "run oracle --track generated:{tiles}x{tiles} --seed {seed} --save-replay {0}.npz",
    "replay {0}.npz --json",
    "evaluate scripted --seeds {seed}:{last_seed} --out {0}-results",
    "collect objects --count {1}00 --seed {seed} --out {0}-objects",
    "collect plates --count {few} --seed {seed} --out {0}-plates",
    "collect scenes --count {few} --seed {seed} --out {0}-scenes",
    "read {0}-scenes/images",
    "classify {0}-objects/test",
    "detect {0}-scenes/images --method cnn",
    "detect {0}-scenes/images --method hog",
    "detect {0}-scenes/images --method hsv",
    "segment {0}.pcd --scene robot",
    "stereo {0}-camera.png {0}-stereo.png --max-disparity {disparity} --out {0}.npy",
    "train objects {0}-objects --out {0}-objects.json",
    "train vehicles {0}-patches --out {0}-vehicles.json",
    "train clouds --worlds {clouds} --out {0}-clouds.npz",
)
_WITH_TENSORFLOW = (
    "train plates --count {1}000 --epochs 1 --out {0}-plates.tflite",
    "train detector {0}-scenes --steps {1}0 --out {0}-detector.tflite",
)


def commands() -> None:
    """In the working folder. Seconds from launch to exit, and the largest process's peak."""
    for name, size in SIZES.items():
        _write_inputs(name, size)
    for template in _COMMANDS + _WITH_TENSORFLOW * bool(find_spec("tensorflow")):
        figures = []
        for name, scale, tiles in (("small", 1, 5), ("large", 10, 16)):
            words = template.format(
                name,
                scale,
                tiles=tiles,
                few=32 * scale,
                clouds=8 * scale,
                seed=FIRST_SEED,
                last_seed=FIRST_SEED + 2 * scale,
                disparity=SIZES[name][1] // 4 + 6,
            )
            figures.append("{:.1f} s, {:.0f} MB".format(*run_command([*COMMAND, *words.split()])))
        print(f"| `{words}` | {' | '.join(figures)} |", flush=True)


def _write_inputs(name: str, size: tuple[int, int]) -> None:
    seen, camera = observe(size)
    for eye in ("camera", "stereo"):
        Path(f"{name}-{eye}.png").write_bytes(png_bytes(seen[eye]))
    save_cloud(
        cloud_from_depth(seen["depth"], camera.intrinsics, seen["camera"]), Path(f"{name}.pcd")
    )
    frame, random = cv2.resize(seen["camera"], (640, 360)), np.random.default_rng(FIRST_SEED)
    for kind, (left, top) in {"vehicles": (190, 160), "non-vehicles": (380, 220)}.items():
        Path(f"{name}-patches", kind).mkdir(parents=True)
        for n in range(size[0] * size[1] // 2400):
            x, y = random.integers(24, size=2) + (left, top)  # noqa: RUF005 - it is an array
            Path(f"{name}-patches/{kind}/{n}.png").write_bytes(
                png_bytes(frame[y : y + 64, x : x + 64])
            )
