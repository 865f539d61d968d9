"""A reader, registered for this process: `python examples/box_list_reader.py ROOM.boxes OUTPUT`.

Each line of a `.boxes` file is `name, x, y, z, length, width, height`, in metres with z up.
"""

import sys
from pathlib import Path

import scenegauge
from scenegauge.plugins import read_text
from scenegauge.plugins.scenes import FoundScan, OrientedBox, RoomObject, Scan, ScanReader, ScanSettings, scan_readers


class BoxListReader(ScanReader):
    def find(self, path: Path, settings: ScanSettings) -> list[FoundScan]:
        return [FoundScan(path.stem, path)] if path.suffix == ".boxes" else []

    def read(self, found: FoundScan, settings: ScanSettings) -> Scan:
        objects = []
        for number, line in enumerate(read_text(found.path).splitlines(), 1):
            try:
                name, *values = line.split(",")
                x, y, z, length, width, height = map(float, values)
            except ValueError:
                raise scenegauge.InputError(found.path, "expected a name and six numbers", number) from None
            objects.append(RoomObject(number, name.strip(), OrientedBox.upright((x, y, z), (length, width, height))))
        return Scan("boxes", None, objects)


if __name__ == "__main__":
    scan_readers.add("boxes", BoxListReader())
    print(scenegauge.build("indoor", sys.argv[1], sys.argv[2], workers=1).counts)
