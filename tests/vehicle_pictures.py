"""Toy cars on a mottled road, which a few patches are enough to learn."""

import cv2
import numpy as np
from PIL import Image


def road(random, width=64, height=64):
    blotches = random.integers(70, 150, (height // 12, width // 12, 1)) + np.array([0, 6, 0])
    return cv2.resize(blotches.astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)


def add_car(image, box, paint=(200, 30, 30)):
    x0, y0, x1, y1 = box
    car = np.full((16, 16, 3), paint, np.uint8)
    car[2:6, 3:13] = 30
    car[8:10, 1:4] = car[8:10, 12:15] = 250
    car[13:] = 10
    image[y0:y1, x0:x1] = cv2.resize(car, (x1 - x0, y1 - y0), interpolation=cv2.INTER_NEAREST)
    return image


def write_patches(folder, count=10):
    random = np.random.default_rng(0)
    for kind in ("vehicles", "non-vehicles"):
        (folder / kind).mkdir(parents=True)
        for number in range(count):
            patch = road(random)
            if kind == "vehicles":
                add_car(patch, (3, 3, 61, 61), random.integers(90, 255, 3))
            Image.fromarray(patch).save(folder / kind / f"{number}.png")
    return folder
