"""Finding vehicles with HOG and a linear SVM. Training is in `platepatrol.datasets.vehicles`."""

from platepatrol.perception.vehicles.detector import HogDetector
from platepatrol.perception.vehicles.features import Bins, Features, Histogram, Hog, Texture
from platepatrol.perception.vehicles.model import SearchArea, VehicleModel, dash_camera_areas

__all__ = [
    "Bins",
    "Features",
    "Histogram",
    "Hog",
    "HogDetector",
    "SearchArea",
    "Texture",
    "VehicleModel",
    "dash_camera_areas",
]
