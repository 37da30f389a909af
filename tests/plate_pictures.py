"""Cropped plates as users bring them, drawn with none of the code that makes training data."""

import io
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from platepatrol import assets
from platepatrol.core.plates import PLATE_SLOTS

LUMA = np.array([0.299, 0.587, 0.114])
MATPLOTLIB_FONTS = Path(find_spec("matplotlib").origin).parent / "mpl-data" / "fonts" / "ttf"
FACES = [
    ImageFont.truetype(assets.FONT, 80),
    ImageFont.load_default(80),  # Aileron, which no network is trained on
    *(
        ImageFont.truetype(MATPLOTLIB_FONTS / name, 80)
        for name in ("DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf", "STIXGeneral.ttf")
    ),
]


def random_plate(random):
    return "".join(random.choice(list(slot)) for slot in PLATE_SLOTS)


def plain_plate(text, paper="white", ink="black"):
    image = Image.new("RGB", (240, 100), paper)
    font = ImageFont.truetype(assets.FONT, 80)
    ImageDraw.Draw(image).text((120, 48), f"{text[:2]} {text[2:]}", ink, font, anchor="mm")
    return image


def lettered_plate(text, face=FACES[0], spacing=0, paper="white", ink="navy"):
    """Any text as it stands, on one line or several, with a margin of 24 pixels."""
    mask = Image.new("L", (1200, 300))
    for row, line in enumerate(text.splitlines()):
        x = 20
        for character in line:
            ImageDraw.Draw(mask).text((x, 100 + 80 * row), character, 255, face, anchor="ls")
            x += face.getlength(character) + spacing
    return np.asarray(ImageOps.colorize(ImageOps.expand(mask.crop(mask.getbbox()), 24), paper, ink))


def varied_plate(text, random, font=assets.FONT):
    """Any colours, spacing, margins, frame, surroundings, tilt, shape, size and compression."""
    paper, ink = random.integers(0, 256, (2, 3))
    while (paper - ink) @ LUMA < 60:
        paper, ink = random.integers(0, 256, (2, 3))
    between = random.choice(["", " ", "-"])
    face = ImageFont.truetype(font, 100)
    line = text[:2] + between + text[2:]
    left, top, right, bottom = face.getbbox(line)
    margin = random.integers(0, (50, 45)) if random.random() < 0.85 else np.zeros(2, int)
    size = np.array([right - left, bottom - top]) + 2 * margin
    image = Image.new("RGB", size.tolist(), tuple(paper))
    pen = ImageDraw.Draw(image)
    pen.text((margin[0] - left, margin[1] - top), line, tuple(ink), face)
    roomy = margin.min() > 14
    if roomy and random.random() < 0.5:
        pen.rectangle(
            (0, 0, *(size - 1)), outline=tuple(ink // 2), width=int(random.integers(2, 8))
        )
    if margin[1] > 30 and random.random() < 0.5:
        pen.text(
            (size[0] / 2, 16), "a lovely place", tuple(ink), face.font_variant(size=16), anchor="mm"
        )
    outside = tuple(paper)
    if roomy and random.random() < 0.5:
        outside, border = tuple(random.integers(0, 256, 3)), int(random.integers(2, 25))
        surroundings = Image.new("RGB", (size + 2 * border).tolist(), outside)
        surroundings.paste(image, (border, border))
        image = surroundings
    image = image.rotate(random.normal(0, 2), Image.Resampling.BICUBIC, True, fillcolor=outside)
    scale = np.exp(random.uniform(np.log(0.2), np.log(2)))
    shape = round(image.width * scale * random.uniform(1, 2.2)), round(image.height * scale)
    pixels = cv2.GaussianBlur(np.asarray(image.resize(shape)), (0, 0), random.uniform(0.2, 0.8))
    light = np.linspace(1, random.uniform(0.75, 1), shape[0])[:, None]
    pixels = np.clip(pixels * light + random.normal(0, 2, pixels.shape), 0, 255).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=int(random.integers(70, 98)))
    return np.asarray(Image.open(file))
