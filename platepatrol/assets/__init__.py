"""Files that ship with the package."""

from pathlib import Path

_HERE = Path(__file__).parent

FONT = _HERE / "fonts" / "UbuntuMono-R.ttf"
TRACKS = _HERE / "tracks"
CHARACTER_MODEL = _HERE / "models" / "characters.tflite"
LINE_MODEL = _HERE / "models" / "lines.tflite"
DETECTOR_MODEL = _HERE / "models" / "detector.tflite"
MEADOW_MODEL = _HERE / "models" / "meadow.json"
TOWN_MODEL = _HERE / "models" / "town.json"
SUBJECT_MODEL = _HERE / "models" / "subjects.tflite"
CLOUD_MODEL = _HERE / "models" / "clouds.npz"
VEHICLE_MODEL = _HERE / "models" / "vehicles.json"
