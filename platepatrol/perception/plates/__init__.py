"""Reading licence plates, in camera frames or already cropped, and voting on them over frames."""

from platepatrol.perception.plates.characters import CharacterClassifier
from platepatrol.perception.plates.panels import find_panels
from platepatrol.perception.plates.reader import PlateReader
from platepatrol.perception.plates.reading import PlateVote, Reading, Refusal

__all__ = ["CharacterClassifier", "PlateReader", "PlateVote", "Reading", "Refusal", "find_panels"]
