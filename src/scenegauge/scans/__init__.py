"""From a raw indoor scan to a room: objects, area, frames and what each frame shows."""
