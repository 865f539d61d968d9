"""How a street may be drawn. Settings name these without loading the renderer."""

import math
from typing import Literal

FIELD_OF_VIEW_RAD = math.radians(65)
Scenery = Literal["town", "bare"]
StreetLook = Literal["mixed", "clean"]
VehicleClasses = Literal["by_shape", "by_length"]
