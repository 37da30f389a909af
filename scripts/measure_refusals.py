"""Count the reader's right, refused and wrong answers on plates, pictures and frames.

    python scripts/measure_refusals.py --fonts FOLDER... --pictures FOLDER...

Give it fonts that the networks were not trained on, and pictures with no panel or plate in them.
The plates are drawn with none of the code that makes training data.
"""

import argparse
import io
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from platepatrol.core.plates import ALPHABET, DIGITS, LETTERS
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.perception.images import images_in, load_image
from platepatrol.perception.plates import PlateReader, Reading, find_panels
from platepatrol.perception.plates.characters import homography

Random = np.random.Generator
Colour = tuple[int, ...]
Case = tuple[Image.Image, str | None]
"""A picture, and its right answer if it has one."""

SIZE = 80
PATTERNS = (
    "LL-DDD",
    "LLL DDD",
    "LLL-DDDD",
    "DLLLDDD",
    "LLDD LLL",
    "L*LL DDD",
    "DDD*LLL",
    "LL DDDD",
)
SLOTS = {"L": LETTERS, "D": DIGITS, "A": ALPHABET}


def random_text(pattern: str, random: Random) -> str:
    return "".join(random.choice(list(SLOTS.get(slot, slot))) for slot in pattern)


def mixed_text(lengths: tuple[int, int], random: Random) -> str:
    """Any mix of letters and digits, with perhaps a space, a dash or an emblem (`*`)."""
    length = int(random.integers(lengths[0], lengths[1] + 1))
    first = int(random.integers(1, length + 1))
    between = random.choice(["", " ", "-", "*"]) if first < length else ""
    return random_text("A" * first + between + "A" * (length - first), random)


def characters_of(text: str) -> str:
    return "".join(filter(str.isalnum, text)).upper()


def colours(random: Random) -> tuple[Colour, Colour]:
    """Light paper and dark ink."""
    while True:
        paper, ink = random.integers(90, 256, 3), random.integers(0, 160, 3)
        if (paper - ink) @ (0.299, 0.587, 0.114) > 70:
            return tuple(paper.tolist()), tuple(ink.tolist())


def lettering(text: str, font: Path, random: Random) -> Image.Image:
    """A tight mask of one line. One in five is set so close that its characters touch."""
    face, mask = ImageFont.truetype(font, SIZE), Image.new("L", (SIZE * 24, SIZE * 2))
    pen, x = ImageDraw.Draw(mask), float(SIZE)
    spacing = random.choice([-0.05, 0, 0, 0.06, 0.15]) * SIZE
    for character in text:
        if character == "*":
            radius, sides = random.uniform(0.12, 0.26) * SIZE, int(random.choice([4, 5, 6, 30]))
            circle = x + radius + 8, 1.15 * SIZE, radius
            pen.regular_polygon(
                circle, sides, int(random.integers(90)), int(random.integers(120, 256))
            )
            x += 2 * radius + 16
        else:
            pen.text((x, 1.5 * SIZE), character, 255, face, anchor="ls")
            x += face.getlength(character) + spacing
    return mask.crop(mask.getbbox())


def plate(lines: list[str], font: Path, random: Random) -> Image.Image:
    """Draw a tilted plate with margins, and perhaps a frame, a motto and surroundings."""
    (paper, ink), masks = colours(random), [lettering(line, font, random) for line in lines]
    across, down = random.integers(6, 45, 2).tolist()
    width = max(mask.width for mask in masks) + 2 * across
    image = Image.new("RGB", (width, sum(m.height + 14 for m in masks) - 14 + 2 * down), paper)
    top, pen = down, ImageDraw.Draw(image)
    for mask in masks:
        image.paste(ink, ((width - mask.width) // 2, top), mask)
        top += mask.height + 14
    if down > 30 and random.random() < 0.5:
        pen.text((width / 2, 18), "Lake Country", ink, ImageFont.truetype(font, 17), anchor="mm")
    if min(across, down) > 12 and random.random() < 0.6:
        inset, thickness = int(random.integers(0, 4)), int(random.integers(2, 6))
        box = inset, inset, image.width - 1 - inset, image.height - 1 - inset
        pen.rounded_rectangle(box, int(random.integers(0, 14)), outline=ink, width=thickness)
        if random.random() < 0.4:
            outside = tuple(random.integers(0, 256, 3).tolist())
            image = ImageOps.expand(image, int(random.integers(2, 20)), outside)
    corner = image.getpixel((0, 0))
    return image.rotate(random.normal(0, 2.5), Image.Resampling.BICUBIC, True, fillcolor=corner)


def photographed(image: Image.Image, random: Random) -> Image.Image:
    """The picture stretched, shrunk, blurred, noisy and compressed."""
    scale, stretch = math.exp(random.uniform(-1.2, 0.3)), math.exp(random.normal(0, 0.15))
    image = image.resize((round(image.width * scale * stretch), round(image.height * scale)))
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(random.uniform(0, 2.2) * scale)))
    pixels = pixels + random.normal(0, random.uniform(0, 10), pixels.shape)
    file = io.BytesIO()
    quality = int(random.integers(50, 96))
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=quality)
    return Image.open(file)


def of_length(lengths: tuple[int, int], font: Path, random: Random) -> Case:
    text = mixed_text(lengths, random)
    return plate([text], font, random), characters_of(text)


def of_pattern(patterns: tuple[str, ...], font: Path, random: Random) -> Case:
    text = random_text(str(random.choice(patterns)), random)
    return plate([text], font, random), characters_of(text)


def five_to_seven(font: Path, random: Random) -> Case:
    if random.random() < 0.5:
        return of_length((5, 7), font, random)
    return of_pattern(PATTERNS, font, random)


def lower_case(font: Path, random: Random) -> Case:
    text = mixed_text((4, 7), random)
    return plate([text.lower()], font, random), characters_of(text)


def two_lines(font: Path, random: Random) -> Case:
    lines = [mixed_text((2, 4), random) for _ in range(2)]
    return plate(lines, font, random), characters_of("".join(lines))


def changed(change: Callable[[Image.Image], Image.Image], font: Path, random: Random) -> Case:
    image, truth = five_to_seven(font, random)
    return change(image), truth


def cut_off(font: Path, random: Random) -> Case:
    """A plate that is cut through the first or the last character, or along the line."""
    text, (paper, ink) = mixed_text((5, 7), random), colours(random)
    mask, side = lettering(text, font, random), random.integers(4)
    margins = [20, 20, 20, 20]
    end = lettering(text[0 if side == 0 else -1], font, random)
    margins[side] = -round(random.uniform(0.15, 0.85) * (end.height / 2 if side % 2 else end.width))
    mask = mask.crop((-margins[0], -margins[1], mask.width + margins[2], mask.height + margins[3]))
    return ImageOps.colorize(mask, paper, ink), characters_of(text)


def unevenly_lit(is_glare: bool, font: Path, random: Random) -> Case:
    """Glare or a shadow over one end or the middle, with an edge that is sharp or soft."""
    image, truth = five_to_seven(font, random)
    y, x = np.indices((image.height, image.width)) / image.width
    x += random.normal(0, 0.3) * (y - y.mean())
    inside = random.uniform(0.15, 0.4) - abs(x - random.choice([0, 1, random.uniform(0.3, 0.7)]))
    cover = (0.5 + inside / math.exp(random.uniform(-5, -1))).clip(0, 1)[..., None]
    cover *= random.uniform(0.5, 0.88)
    pixels = np.asarray(image) * (1 - cover) + 255 * is_glare * cover
    return Image.fromarray(pixels.astype(np.uint8)), truth


def two_inks(font: Path, random: Random) -> Case:
    """One or two characters in any other colour that shows, though it may not show in grey."""
    text, (paper, ink) = random_text("A" * int(random.integers(5, 8)), random), colours(random)
    other = paper
    while abs(np.subtract(other, paper)).max() < 40:
        other = tuple((paper + random.normal(0, 70, 3)).clip(0, 255).astype(int).tolist())
    count, face = int(random.integers(1, 3)), ImageFont.truetype(font, SIZE)
    first = random.choice([0, len(text) - count, int(random.integers(1, len(text) - count))])
    image = Image.new("RGB", (round(face.getlength(text)) + 60, SIZE + 40), paper)
    for place, character in enumerate(text):
        colour = other if first <= place < first + count else ink
        start = 30 + face.getlength(text[:place]), SIZE + 8
        ImageDraw.Draw(image).text(start, character, colour, face, anchor="ls")
    return image.rotate(
        random.normal(0, 2.5), Image.Resampling.BICUBIC, True, fillcolor=paper
    ), text


KINDS: dict[str, Callable[[Path, Random], Case]] = {
    "5 to 7 characters": five_to_seven,
    "two letters and two digits": partial(of_pattern, ("LLDD", "LL DD", "LL-DD", "LL*DD")),
    "any 4 characters": partial(of_length, (4, 4)),
    "1 to 3 characters": partial(of_length, (1, 3)),
    "8 to 12 characters": partial(of_length, (8, 12)),
    "light on dark": partial(changed, ImageOps.invert),
    "lower case": lower_case,
    "two lines": two_lines,
    "upside down": partial(changed, lambda image: image.rotate(180)),
    "cut off": cut_off,
    "glare": partial(unevenly_lit, True),
    "shadow": partial(unevenly_lit, False),
    "two inks": two_inks,
}


def plates(kind: str, count: int, fonts: list[Path], random: Random) -> Iterator[Case]:
    for number in range(count):
        image, truth = KINDS[kind](fonts[number % len(fonts)], random)
        yield photographed(image, random), truth


def pictures(count: int, paths: list[Path], random: Random) -> Iterator[Case]:
    """Each picture whole, and then random parts of them at random sizes."""
    for number in range(count):
        image = Image.fromarray(load_image(paths[number % len(paths)]))
        if number >= len(paths):
            size = np.ceil(random.uniform(0.1, 0.9, 2) * image.size)
            corner = np.floor(random.uniform(0, 1, 2) * (image.size - size))
            image = image.crop((*corner, *(corner + size)))
            image = ImageOps.scale(image, random.uniform(1, 2.5))
        yield image, None


def frames(conditions: str, count: int, random: Random) -> Iterator[tuple[np.ndarray, set[str]]]:
    """Views of the parked cars from the road, near and far, with each stall's right answer."""
    with PlatePatrolEnv(conditions=conditions) as env:
        for number in range(count):
            stall = env.track.stalls[number % len(env.track.stalls)]
            across = random.uniform(0.1, 0.26) * (1 if stall.number > 6 else -1)
            place = stall.car.point_at(-random.uniform(0.25, 0.75), across)
            start = (*place, stall.car.heading + random.uniform(-0.3, 0.3))
            seen, _ = env.reset(seed=int(random.integers(2**31)), options={"start": start})
            yield seen["camera"], {f"P{n} {text}" for n, text in env.state.plates.items()}


def partly_hidden(frame: np.ndarray, random: Random) -> np.ndarray:
    """The frame with a patch of any colour over part of each plate."""
    frame = frame.copy()
    for corners in find_panels(frame):
        middle, size = random.uniform((0.1, 0.7), (0.9, 0.8)), random.uniform(0.05, (0.25, 0.2))
        patch = middle + size / 2 * np.array([[(-1, -1), (1, -1), (1, 1), (-1, 1)]])
        outline = cv2.perspectiveTransform(patch, homography(corners)).round().astype(np.int32)
        cv2.fillPoly(frame, list(outline), random.integers(0, 256, 3).tolist())
    return frame


def report_on_frames(reader: PlateReader, random: Random) -> None:
    for name, conditions in (("clear", "clear"), ("weather", "random"), ("partly hidden", "clear")):
        verdicts = []
        for frame, truths in frames(conditions, 400, random):
            readings = reader.read(partly_hidden(frame, random) if "hidden" in name else frame)
            verdicts += [f"P{r.stall} {r.text}" in truths for r in readings]
        print(f"400 frames, {name}: {sum(verdicts)} panels right, {verdicts.count(False)} wrong")


def report(name: str, read: Callable[[np.ndarray], list[Reading]], cases: Iterable[Case]) -> None:
    right, refused, wrong, expected = 0, 0, [], 0.0
    for image, truth in cases:
        readings = read(np.asarray(image))
        refused += not readings
        right += [r.text for r in readings] == [truth]
        wrong += [f"{truth} as {r.text}" for r in readings[:1] if r.text != truth]
        expected += sum(1 - r.confidence for r in readings[:1])
    print(
        f"{name}: {right} right, {refused} refused, {len(wrong)} wrong "
        f"({expected:.1f} by their confidence)",
        *wrong,
        sep="; ",
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--fonts", type=Path, nargs="+", required=True, metavar="FOLDER")
    parser.add_argument("--pictures", type=Path, nargs="+", required=True, metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    fonts = sorted(font for folder in arguments.fonts for font in folder.rglob("*.[ot]tf"))
    paths = [path for folder in arguments.pictures for path in images_in(folder)]
    if not fonts or not paths:
        parser.error("The folders must hold some .ttf or .otf fonts, and some pictures.")
    print(f"{len(fonts)} fonts and {len(paths)} pictures")

    reader, random = PlateReader(arguments.model), np.random.default_rng(arguments.seed)
    for number, kind in enumerate(KINDS):
        report(kind, reader.read_cropped, plates(kind, 200 if number else 1000, fonts, random))
    report("pictures, as frames", reader.read, pictures(200, paths, random))
    report("pictures, as cropped plates", reader.read_cropped, pictures(200, paths, random))
    report_on_frames(reader, random)


if __name__ == "__main__":
    main()
