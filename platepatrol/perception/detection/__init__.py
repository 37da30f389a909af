"""Finding objects in frames, following them through a video, and scoring what was found."""

from platepatrol.perception.boxes import Detection
from platepatrol.perception.detection.detectors import (
    METHODS,
    Detector,
    Preprocessing,
    load_detector,
)
from platepatrol.perception.detection.metrics import Scores, score_detections
from platepatrol.perception.detection.tracking import Tracker, follow

__all__ = [
    "METHODS",
    "Detection",
    "Detector",
    "Preprocessing",
    "Scores",
    "Tracker",
    "follow",
    "load_detector",
    "score_detections",
]
