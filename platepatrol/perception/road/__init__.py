"""The space that can be driven on, and its edges, in any light.

Lines fade and greys shift, but grass stays greener than anything paved. So the road is where the
grass is not, up to the first car; and an edge is the outer side of a white line.
"""

from platepatrol.perception.road.finder import RoadFinder, RoadView
from platepatrol.perception.road.surfaces import Surface

__all__ = ["RoadFinder", "RoadView", "Surface"]
