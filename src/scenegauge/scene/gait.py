"""How a person carries a camera. Figures are medians or standard deviations over a walk's key views."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Gait:
    height_m: float = 1.42
    height_spread_m: float = 0.02
    pitch_deg: float = -12.0
    pitch_spread_deg: float = 8.0
    roll_spread_deg: float = 0.6
    turn_deg: float = 22.0  # from one key view to the next
    # It avoids facing a wall that is nearer than this. People who scan a room go close.
    standoff_m: float = 2.2
    # How much it prefers objects nearby to bare walls, and to a view across the room.
    closeness: float = 0.0
    # The least way walked for each key view. A small room is crossed several times to make it up.
    stride_m: float = 0.0
