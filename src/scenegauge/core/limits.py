"""Limits on input that several readers share, each far above real use. docs/formats.md lists them."""

MEGABYTE = 1 << 20
GIGABYTE = 1 << 30

MAX_FILE_BYTES = 4 * GIGABYTE  # one file read whole, after decompression
MAX_LINE_BYTES = 256 * MEGABYTE  # one record of a JSON lines file
MAX_SETTINGS_BYTES = 16 * MEGABYTE  # settings, templates, lists of names
MAX_JSON_DEPTH = 64
MAX_EXPANSION = 1100  # plain size over compressed size; deflate itself stops at 1032
MAX_ARCHIVE_MEMBERS = 2_000_000
MAX_IMAGE_PIXELS = 100_000_000


def spoken_size(size_bytes: float) -> str:
    """A size as people read it: "4 GB", "1.5 MB", "300 bytes"."""
    for unit, name in ((GIGABYTE, "GB"), (MEGABYTE, "MB"), (1024, "kB")):
        if size_bytes >= unit:
            return f"{round(size_bytes / unit, 1):g} {name}"
    return f"{size_bytes:g} bytes"


def most_unpacked_bytes(stored_bytes: int) -> int:
    """How much a compressed file of this size may hold."""
    return max(64 * MEGABYTE, stored_bytes * MAX_EXPANSION)
