"""The check of poses: which mistakes it names, and whether it raises false alarms. bench_scans.py has its cost."""

import re
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from measure import SAMPLES, Figure, show

import scenegauge
from scenegauge.core.errors import InputError
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.meshes.ply import read_ply, write_ply
from scenegauge.scans.checked_capture import checked_capture
from scenegauge.scans.reader import scan_readers
from scenegauge.scans.search import search_rooms
from scenegauge.scans.settings import ScanSettings
from tests.scans.wrong_conventions import (
    MISTAKES,
    arkit_footage,
    generated_footage,
    scannet_footage,
    write_footage,
)

SCANNET = SAMPLES / "scans/scannet"
ARKIT = SAMPLES / "scans/arkitscenes/3dod/Training/40777060"
ROOMS, ROOMS_WITH_MISTAKES = 50, 2


def checked(path):
    """The settings that the error names, the warnings about poses, and the record of the fit."""
    settings = ScanSettings()
    entry = search_rooms([path], None, settings)[0]
    with collected_warnings():
        scan = scan_readers.get(entry.reader).read(entry.found, settings)
    with collected_warnings() as warnings:
        try:
            found = checked_capture(scan, settings).pose_check
        except InputError as error:
            return dict(re.findall(r"(\w+)=([\w-]+)", error.cause)), [error.cause], None
    return {}, [warning for warning in warnings if "there is no depth" not in warning], found


def without_colors(mesh, target):
    table = read_ply(mesh)
    kept = {name: values for name, values in table.columns.items() if name not in ("red", "green", "blue")}
    write_ply(target, kept, table.faces)
    return target


def recordings(rooms, scratch):
    """Each with the evidence that it has: a name, the footage, and a mesh or None."""
    scannet, arkit = scannet_footage(SCANNET), arkit_footage(ARKIT)
    mesh = SCANNET / "scans/scene0000_00/scene0000_00_vh_clean_2.ply"
    yield "ScanNet, mesh and depth", scannet, mesh
    yield "ScanNet, mesh", replace(scannet, depths=[]), mesh
    yield "ScanNet, mesh without colours", replace(scannet, depths=[]), without_colors(mesh, scratch / "plain.ply")
    table = read_ply(mesh)
    write_ply(scratch / "cloud.ply", table.columns, table.faces[:0])
    yield "ScanNet, cloud", replace(scannet, depths=[]), scratch / "cloud.ply"
    for name, footage in (("ScanNet", scannet), ("ARKitScenes", arkit)):
        yield f"{name}, depth", footage, None
        yield f"{name}, colour alone", replace(footage, depths=[]), None
    for room in rooms[:ROOMS_WITH_MISTAKES]:
        footage = generated_footage(room)
        yield f"{room.name}, mesh", footage, room / "scene.ply"
        yield f"{room.name}, mesh without colours", footage, without_colors(room / "scene.ply", scratch / "plain.ply")
        yield f"{room.name}, colour alone", footage, None


def mistakes_named(rooms, scratch):
    named, tried = 0, 0
    for name, footage, mesh in recordings(rooms, scratch):
        has = {"depth"} if footage.depths else set()
        has |= {"geometry"} if mesh else set()
        for what, mistake in MISTAKES.items():
            if not mistake.needs <= has:
                continue
            folder = write_footage(scratch / "walk", footage, mistake)
            if mesh:
                shutil.copy(mesh, folder / "scene.ply")
            cure, said, _ = checked(folder)
            tried += 1
            if cure == {key: str(value) for key, value in mistake.cure.items()}:
                named += 1
            else:
                print(f"{name}; {what}: {said}", file=sys.stderr)
            shutil.rmtree(folder)
    what = f"Wrong conventions of poses named with their exact cure, on both samples and {ROOMS_WITH_MISTAKES} rooms"
    return Figure(what, f"{named} of {tried}", "none", f"{named / tried:.0%}", "all", named == tried, quality=True)


def false_alarms(rooms):
    results = [checked(path) for path in (SCANNET, ARKIT, *rooms)]
    alarms = sum(bool(said) or found.verdict != "confirmed" for _, said, found in results)
    for kind in sorted({kind for *_, found in results if found for kind in found.fits}):
        fits = [found.fits[kind] for *_, found in results if found and kind in found.fits]
        print(f"{kind}: {len(fits)} scans, {min(fits)} to {max(fits)}", file=sys.stderr)
    what = f"False alarms of the check of poses, on both samples and {len(rooms)} generated rooms"
    return Figure(what, str(alarms), "none", str(alarms), "0", alarms == 0, quality=True)


def figures():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        scenegauge.synth("rooms", scratch / "rooms", count=ROOMS, seed=25, settings={"video": False}, workers=1)
        rooms = sorted((scratch / "rooms").glob("room_*"))
        yield mistakes_named(rooms, scratch)
        yield false_alarms(rooms)


if __name__ == "__main__":
    show(figures())
