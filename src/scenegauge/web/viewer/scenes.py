"""Scenes in the viewer: rooms with their objects, frames and plan, and any other folder by its pictures."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from scenegauge.benchmark.exhibits import Picture
from scenegauge.core.errors import InputError
from scenegauge.core.sources import SceneSource
from scenegauge.formats.media.images import encode_image, fit_within, read_color
from scenegauge.render.floor_plan import PlanBox, camera_walk, draw_floor_plan
from scenegauge.render.palette import BLUE
from scenegauge.scans.rooms import ScanSettings, find_rooms
from scenegauge.scans.vocabulary import is_nameable, is_shell
from scenegauge.scene.room import Room
from scenegauge.web.site import PageNumber, link, page
from scenegauge.web.viewer.correctable import Correctable
from scenegauge.web.viewer.flagging import CorrectionsFile
from scenegauge.web.viewer.paging import Paged

_MOST_PICTURES = 200  # of one scene


def _picture_folders(paths: Sequence[Path]) -> dict[str, list[Path]]:
    """The pictures under `paths`, by the folder above their own where there is one."""
    found = defaultdict(list)
    for root in paths:
        for path in sorted(root.rglob("*")):
            parts = path.relative_to(root).parts
            is_picture = path.suffix.lower() in (".png", ".jpg", ".jpeg") and not path.is_symlink()
            if is_picture and not any(part.startswith(".") for part in parts):
                found[
                    "/".join(parts[: max(1, len(parts) - 2)] if len(parts) > 1 else [root.name])
                ].append(path)
    return found


def _plan(room: Room, labels: Mapping[int, str]) -> Picture:
    """`labels` holds the objects' names as they are corrected."""
    walls = [thing for thing in room.objects if thing.category == "wall"]
    boxes = [PlanBox(wall.box, meaning="walls") for wall in walls]
    for thing in room.objects:
        name = labels.get(thing.instance_id)
        if name and is_nameable(name):
            label = f"{name} {thing.instance_id}"
            boxes.append(PlanBox(thing.box, label, BLUE, "objects", is_aside=True))
    return Picture(draw_floor_plan(boxes, camera_walk(room), longest_px=820), "Floor plan")


def find_scenes(
    paths: Sequence[Path], scratch: Path
) -> tuple[dict[str, SceneSource[Room]], dict[str, list[Path]]]:
    """Rooms by id; or, where there are none, folders of pictures by name."""
    try:
        return {source.id: source for source in find_rooms(paths, scratch, ScanSettings())}, {}
    except InputError as error:
        pictures = _picture_folders(paths)
        if not pictures:
            cause = f"has nothing to show; build a benchmark from it and view that ({error.cause})"
            raise InputError(paths[0], cause) from None
        return {}, pictures


def scene_routes(
    correctable: Correctable, pictures: Mapping[str, list[Path]], corrections: CorrectionsFile
) -> APIRouter:
    routes = APIRouter()
    names = list(correctable.rooms or pictures)

    def load(name: str) -> tuple[Room | None, list[Path | None]]:
        if name in pictures:
            return None, list(pictures[name][:_MOST_PICTURES])
        review = correctable.review(name)
        if review is None:
            raise HTTPException(404, f"No scene is named {name!r}.")
        return review.room, [frame.color for frame in review.looks.frames[:_MOST_PICTURES]]

    @routes.get("/")
    def listing(request: Request, scene: str = "", number: PageNumber = 1) -> Response:
        found = [name for name in names if scene.lower() in name.lower()]
        return page(request, "scenes.html", paged=Paged.of(found, number), query={"scene": scene})

    @routes.get("/scene")
    def one(request: Request, name: Annotated[str, Query(alias="id")]) -> Response:
        room, files = load(name)
        place = names.index(name)
        earlier, later = (
            link("/scene", id=names[k]) if 0 <= k < len(names) else None
            for k in (place - 1, place + 1)
        )
        labels = {}
        if room:
            changes = corrections.of_scene(name)
            labels = {
                thing.instance_id: changes.name_of(thing.instance_id, thing.category)
                for thing in room.objects
                if not is_shell(thing.category)
            }
        return page(
            request,
            "scene.html",
            name=name,
            room=room,
            files=files,
            labels=labels,
            plan=_plan(room, labels) if room else None,
            place=place,
            total=len(names),
            earlier=earlier,
            later=later,
            back="/",
            here=link("/scene", id=name),
        )

    @routes.get("/picture")
    def picture(
        name: Annotated[str, Query(alias="id")], position: Annotated[int, Query(ge=0)]
    ) -> Response:
        file = next(iter(load(name)[1][position:]), None)
        if file is None:
            raise HTTPException(404, "The scene has no such picture.")
        return Response(encode_image(fit_within(read_color(file), 1280)), media_type="image/jpeg")

    return routes
