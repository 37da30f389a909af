import numpy as np

from platepatrol import Sketch


def test_drawing_is_in_the_cameras_pixels_whatever_the_canvas():
    canvas = np.zeros((200, 400, 3), np.uint8)
    sketch = Sketch(canvas, (40, 20))
    sketch.mask(np.arange(40)[None] >= 30, (0, 200, 0))
    sketch.box((10, 10, 20, 15), (255, 0, 0))
    assert canvas[50, 299:301, 1].tolist() == [0, 110]
    assert canvas[100, 150].tolist() == [255, 0, 0]
    assert not canvas[125, 150].any()


def test_anything_may_run_off_the_edge():
    canvas = np.zeros((100, 100, 3), np.uint8)
    sketch = Sketch(canvas, (100, 100))
    for corner in (-500, 500):
        sketch.text("é" * 300, (corner, corner))
        sketch.mask(np.ones((3, 3)), box=(corner, corner, corner + 9, corner + 9))
        sketch.line([(corner, corner), (corner, corner + 1)])
    sketch.line([])
    assert not canvas.any()
    sketch.text("two\nlines")
    assert canvas[40:55].max() > 200
