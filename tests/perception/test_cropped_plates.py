import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from platepatrol.core.plates import ALPHABET
from platepatrol.perception.plates import PlateReader, Refusal
from platepatrol.perception.plates.cropped import dark_on_light, find_line
from platepatrol.perception.plates.line_network import LineNetwork, cut_strip
from tests.plate_pictures import FACES, lettered_plate, plain_plate, random_plate, varied_plate


@pytest.fixture(scope="module")
def reader():
    return PlateReader()


def texts(reader, image):
    return [reading.text for reading in reader.read_cropped(np.asarray(image))]


def random_text(length, random):
    return "".join(random.choice(list(ALPHABET), length))


def test_the_towns_plates_in_any_dark_on_light_colours(reader):
    random = np.random.default_rng(7)
    plates = [random_plate(random) for _ in range(300)]
    answers = [(plate, texts(reader, varied_plate(plate, random))) for plate in plates]
    assert sum(answer == [plate] for plate, answer in answers) >= 285
    assert all(answer in ([plate], []) for plate, answer in answers)


@pytest.mark.parametrize(
    "text",
    ["ZT-714", "KVU 441", "HBD 331", "GK 063", "12AB", "ABCD", "1234", "7", "K9", "PARKINGSTALL"],
)
def test_plates_of_any_length_and_pattern_are_read_whole(reader, text):
    assert texts(reader, lettered_plate(text)) == ["".join(filter(str.isalnum, text))]


@pytest.mark.parametrize("text", ["OI01", "BZ82", "QV00", "YS55", "82BZ", "A012"])
def test_look_alikes_are_told_apart_in_any_place(reader, text):
    assert texts(reader, plain_plate(text)) == [text]


def test_in_any_font_most_are_read_and_hardly_any_wrongly(reader):
    random = np.random.default_rng(8)
    verdicts = []
    for number in range(400):
        text, place = random_text(random.integers(5, 8), random), random.integers(1, 5)
        shown = text[:place] + random.choice(["", " ", "-"]) + text[place:]
        plate = Image.fromarray(lettered_plate(shown, FACES[number % 5], random.uniform(-4, 8)))
        plate = plate.rotate(random.normal(0, 3), Image.Resampling.BICUBIC, True, fillcolor="white")
        blurred = cv2.GaussianBlur(np.asarray(plate), (0, 0), random.uniform(0.1, 2.5))
        noisy = np.clip(blurred + random.normal(0, 6, blurred.shape), 0, 255).astype(np.uint8)
        verdicts += [answer == text for answer in texts(reader, noisy)]
    assert sum(verdicts) > 300
    assert verdicts.count(False) <= 2


def test_a_zero_as_wide_as_an_o_is_not_read_as_one_among_digits(reader):
    left, zero, right = (lettered_plate(text, FACES[1])[22:-22] for text in ("WR 6", "0", "7"))
    answers = []
    for width in np.arange(0.8, 1.25, 0.025):
        wide = cv2.resize(zero[:, 21:-21], None, fx=width, fy=1)
        parts = [cv2.resize(p, (p.shape[1], 60)) for p in (left[:, :-21], wide, right[:, 21:])]
        answers += texts(
            reader, np.pad(np.hstack(parts), ((20, 20), (0, 0), (0, 0)), constant_values=255)
        )
    assert set(answers) == {"WR607"}


def test_a_narrow_i_beside_a_frame_is_kept_and_the_frame_is_not_an_i(reader):
    for text in ("IKT 47I", "KT 47"):
        plate = lettered_plate(text, FACES[2], spacing=4).copy()
        cv2.rectangle(plate, (6, 6), (plate.shape[1] - 7, len(plate) - 7), (0, 0, 128), 7)
        assert texts(reader, plate) == [text.replace(" ", "")]


@pytest.mark.parametrize("place", [0, 2, 6])
@pytest.mark.parametrize(
    ("paper", "other"),
    [
        ("white", "yellow"),
        ("white", (224, 224, 224)),
        ((90, 200, 90), (255, 116, 90)),  # the same grey
        ("darkgrey", "white"),
    ],
)
def test_a_character_in_another_colour_is_read(reader, paper, other, place):
    text, face = "KVU 447", FACES[2]
    plate = Image.new("RGB", (round(face.getlength(text)) + 50, 110), paper)
    for number, character in enumerate(text):
        start = 25 + face.getlength(text[:number]), 84
        ink = other if number == place else "black"
        ImageDraw.Draw(plate).text(start, character, ink, face, anchor="ls")
    assert texts(reader, plate) == ["KVU447"]


@pytest.mark.parametrize("towards", [0, 255], ids=["shadow", "glare"])
def test_uneven_light_drops_no_character(reader, towards):
    random = np.random.default_rng(10)
    verdicts = []
    for number in range(90):
        text = random_text(random.integers(5, 8), random)
        plate = lettered_plate(text, FACES[number % 5], spacing=4)
        distances = abs(np.linspace(0, 1, plate.shape[1]) - number % 3 / 2)
        cover = np.interp(distances, (0.2, 0.2 + random.uniform(0.01, 0.3)), (0.85, 0))[:, None]
        lit = plate * (1 - cover) + towards * cover + random.normal(0, 2, plate.shape)
        verdicts += [answer == text for answer in texts(reader, lit.clip(0, 255).astype(np.uint8))]
    assert all(verdicts)
    assert len(verdicts) > 45


def test_a_faint_mark_that_cannot_be_read_is_refused_and_a_faint_emblem_is_not(reader):
    def with_faint_end(end):
        faint = lettered_plate(end, FACES[2], ink=(215, 215, 215))
        plate = lettered_plate("KVU 44", FACES[2])
        spare = len(plate) - len(faint)
        rows = (spare // 2, spare - spare // 2)
        return np.hstack([plate, np.pad(faint, (rows, (0, 0), (0, 0)), constant_values=255)])

    assert texts(reader, with_faint_end("7")) == ["KVU447"]
    assert texts(reader, with_faint_end("#")) == []
    assert texts(reader, with_faint_end("\N{BULLET}")) == ["KVU44"]


def test_light_on_dark_is_read(reader):
    assert texts(reader, lettered_plate("HBD 331", paper="black", ink="yellow")) == ["HBD331"]


@pytest.mark.parametrize(
    ("image", "refusal"),
    [
        (lettered_plate("KVU\n441"), Refusal.SEVERAL_LINES),
        (lettered_plate("hbd 331"), Refusal.UNREADABLE),
        (lettered_plate("KV#441"), Refusal.UNREADABLE),
        (lettered_plate("KVU 447")[::-1, ::-1], Refusal.UNREADABLE),
        (lettered_plate("KVU 447")[:, ::-1], Refusal.UNREADABLE),
        (lettered_plate("KEU 447")[:-40], Refusal.UNREADABLE),
        (lettered_plate("KVU 44B")[:, :-36], Refusal.CUT_OFF),
        (lettered_plate("TKU 447")[:, 36:], Refusal.CUT_OFF),
        (lettered_plate("OIO"), Refusal.NO_TEXT),
    ],
)
def test_what_cannot_be_read_whole_is_refused_with_the_reason(reader, image, refusal):
    assert reader.examine_cropped(image) is refusal
    assert reader.read_cropped(image) == []


def test_parts_of_a_street_are_not_plates(full_env, reader):
    random = np.random.default_rng(9)
    for seed in range(10):
        start = random.uniform((-1.4, -1.4, -3), (1.4, 1.4, 3))
        frame = full_env.reset(seed=seed, options={"start": start})[0]["camera"]
        for left, top, width, height in random.integers(
            (0, 0, 60, 30), (900, 500, 380, 220), (20, 4)
        ):
            assert texts(reader, frame[top : top + height, left : left + width]) == []


def test_the_line_network_finds_where_each_character_is():
    grey = cv2.cvtColor(next(dark_on_light(lettered_plate("HHH HHHHH"))), cv2.COLOR_RGB2GRAY)
    strip = cut_strip(grey, find_line(grey))
    columns = LineNetwork().segment(strip.pixels).columns
    _, _, _, middles = cv2.connectedComponentsWithStats((grey < 128).view(np.uint8))
    expected = np.sort(middles[1:] @ strip.from_picture[0, :2]) + strip.from_picture[0, 2]
    assert columns == pytest.approx(expected, abs=2.5)
