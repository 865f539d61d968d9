"""The colours of drawings. The named hues are Okabe and Ito's, which colour-blind readers can tell apart."""

Rgb = tuple[int, int, int]
INK: Rgb = (50, 54, 62)
WHITE: Rgb = (255, 255, 255)
BLUE: Rgb = (0, 114, 178)
SKY_BLUE: Rgb = (86, 180, 233)
GREEN: Rgb = (0, 158, 115)
ORANGE: Rgb = (230, 159, 0)
VERMILION: Rgb = (213, 94, 0)
PURPLE: Rgb = (204, 121, 167)
