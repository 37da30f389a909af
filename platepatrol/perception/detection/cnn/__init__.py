"""A single-stage CNN detector, run with LiteRT."""

from platepatrol.perception.detection.cnn.detector import CnnDetector

__all__ = ["CnnDetector"]
