"""Finding and labelling the objects in point clouds and RGB-D frames."""

from platepatrol.perception.clouds.classifier import CloudClassifier
from platepatrol.perception.clouds.cloud import Cloud, cloud_from_depth
from platepatrol.perception.clouds.files import load_cloud, save_cloud
from platepatrol.perception.clouds.filters import Crop
from platepatrol.perception.clouds.finder import (
    Findings,
    FoundObject,
    ObjectFinder,
    coloured_clusters,
    draw_findings,
    segment,
)
from platepatrol.perception.clouds.settings import ROBOT, TABLE, Settings

__all__ = [
    "ROBOT",
    "TABLE",
    "Cloud",
    "CloudClassifier",
    "Crop",
    "Findings",
    "FoundObject",
    "ObjectFinder",
    "Settings",
    "cloud_from_depth",
    "coloured_clusters",
    "draw_findings",
    "load_cloud",
    "save_cloud",
    "segment",
]
