"""Rebuild the shipped point cloud classifier, and the picture of its confusion matrix.

python scripts/train_cloud_model.py
"""

import shutil
import tempfile
from pathlib import Path

from platepatrol import assets
from platepatrol.cli import main as platepatrol

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "clouds.npz")
        platepatrol(["train", "clouds", "--out", str(model)], standalone_mode=False)
        shutil.copyfile(model, assets.CLOUD_MODEL)
        shutil.copy(Path(folder, "clouds-confusion.png"), IMAGES)
    print(f"Copied them to {assets.CLOUD_MODEL} and {IMAGES}.")


if __name__ == "__main__":
    main()
