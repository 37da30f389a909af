"""Every command that needs no window, on a small and a large input."""

from importlib.util import find_spec
from pathlib import Path

from benchmarks.library import INPUTS, Input, observe, write_patches
from benchmarks.timing import COMMAND, FIRST_SEED, print_heading, run_command
from platepatrol.perception.clouds import cloud_from_depth, save_cloud
from platepatrol.perception.images import png_bytes

# Each may use what an earlier one wrote. {0} is small or large, and {1} is 1 or 10.
_COMMANDS = (
    "new-agent {0}.py",
    "track {town} --seed {seed} --out {0}-town.png",
    "run oracle --track {town} --seed {seed} --save-replay {0}.npz",
    "replay {0}.npz --json",
    "run {0}-spinner.py --video {0}.mp4",
    "evaluate scripted --seeds {seed}:{last_seed} --out {0}-results",
    "collect objects --count {1}00 --seed {seed} --out {0}-objects",
    "collect plates --count {few} --seed {seed} --out {0}-plates",
    "collect scenes --count {few} --seed {seed} --out {0}-scenes",
    "read {0}-scenes/images",
    "read {0}-plates/plates --cropped",
    "classify {0}-objects/test",
    "detect {0}-scenes/images --method cnn",
    "detect {0}-scenes/images --method hog",
    "detect {0}-scenes/images --method hsv",
    "detect {0}-patches --patches",
    "detect {0}.mp4",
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
_SPINNER = """
from platepatrol import Agent, Command
class Spinner(Agent):
    def act(self, observation):
        return Command(turn=1, finished=observation["time"] >= {})
"""


def commands() -> None:
    """Time each command, in the working folder."""
    print_heading(
        "Commands, from launch to exit, with the peak memory of the largest process. The large\n"
        "input is shown, and the small one is a tenth of it. Pictures and clouds are from\n"
        "640 x 360 and 2048 x 1152 frames, and the videos last 2 and 20 s.",
        ("`platepatrol`", "Small", "Large"),
    )
    for name, given in INPUTS.items():
        _write_inputs(name, given)
    for template in _COMMANDS + _WITH_TENSORFLOW * bool(find_spec("tensorflow")):
        figures = []
        for name, (size, town, scale) in INPUTS.items():
            words = template.format(
                name,
                scale,
                town=town,
                few=32 * scale,
                clouds=8 * scale,
                seed=FIRST_SEED,
                last_seed=FIRST_SEED + 2 * scale,
                disparity=size[1] // 4 + 6,
            )
            figures.append("{:.1f} s, {:.0f} MB".format(*run_command([*COMMAND, *words.split()])))
        print(f"| `{words}` | {' | '.join(figures)} |", flush=True)


def _write_inputs(name: str, given: Input) -> None:
    seen, camera = observe(given.size)
    for eye in ("camera", "stereo"):
        Path(f"{name}-{eye}.png").write_bytes(png_bytes(seen[eye]))
    save_cloud(
        cloud_from_depth(seen["depth"], camera.intrinsics, seen["camera"]), Path(f"{name}.pcd")
    )
    write_patches(Path(f"{name}-patches"), seen["camera"], 100 * given.scale)
    Path(f"{name}-spinner.py").write_text(_SPINNER.format(2 * given.scale))
