"""Pictures of a finished drive: a video, and the whole path from above."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.core.sources import check_scene_id
from scenegauge.formats.media.video import write_video
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.geometry.rectangles import corners_of
from scenegauge.render.street.stage import overhead
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.fault import Collision, collisions
from scenegauge.suites.driving.loop.observation import DriverCamera
from scenegauge.suites.driving.loop.records import Decision
from scenegauge.suites.driving.loop.stepping import CONTACT, SPEED, STEPS_PER_DECISION
from scenegauge.suites.driving.vehicle import ACTIONS

_WIDTH = 832
_HEIGHT = 468
_CAPTION = 92
_ROUTE = (90, 220, 255)
_DRIVEN = (255, 255, 255)
_ADVERSARY = (255, 0, 255)
_TEXT = (235, 235, 235)
_ALARM = (255, 110, 90)
LEGEND = "blue: the logged route; white: the ego and its path; red dots: contact; magenta: the adversary or hazard"


def replay_name(trip_id: str) -> str:
    return f"replays/{check_scene_id(trip_id)}.mp4"


def _from_above(
    camera_view: DriverCamera, episode: Drive, step: int, view: tuple[Camera, Pose]
) -> Image:
    moment = camera_view.moment(episode, step, with_ego=True)
    scenario = episode.course.scenario
    image = camera_view.stage.shoot(moment, *view).color()

    def pixels(xy: FloatArray) -> list[np.ndarray]:
        return [
            view[0]
            .project(view[1].inverse().apply(np.pad(xy, ((0, 0), (0, 1)))))
            .round()
            .astype(np.int32)
        ]

    trace = episode.trace[: step + 1]
    cv2.polylines(image, pixels(episode.course.route[:, :2]), False, _ROUTE, 2, cv2.LINE_AA)
    cv2.polylines(image, pixels(trace[:, :2]), False, _DRIVEN, 2, cv2.LINE_AA)
    for row, name in enumerate(scenario.tracks.ids):
        if moment.shown[row] and (row == scenario.ego or name == scenario.adversary):
            outline = pixels(corners_of(moment.rectangles[row] + [0, 0, 0, 0.6, 0.6]))
            cv2.polylines(
                image, outline, True, _DRIVEN if row == scenario.ego else _ADVERSARY, 2, cv2.LINE_AA
            )
    for point in pixels(trace[trace[:, CONTACT] > 0, :2])[0].tolist():
        cv2.circle(image, point, 4, (255, 40, 40), -1, cv2.LINE_AA)
    return image


def overview(camera_view: DriverCamera, episode: Drive) -> Image:
    """The whole route and path, with the traffic as it was at the end."""
    points = np.vstack([episode.course.route[:, :2], episode.trace[:, :2]])
    centre = np.append((points.min(axis=0) + points.max(axis=0)) / 2, episode.course.start[2])
    side_m = 2 * float(np.hypot(*(points - centre[:2]).T).max()) + 24
    return _from_above(camera_view, episode, episode.step, overhead(centre, 640, side_m))


def _caption(episode: Drive, step: int, decision: Decision, hits: Sequence[Collision]) -> Image:
    so_far = episode.trace[: step + 1]
    is_last = step == episode.step
    if is_last:
        doing = f"end: {episode.ending_in_words}"
    else:
        doing = f"({decision.action}) {ACTIONS[decision.number].name}"
    doing += "   (the reply was unreadable)" * (decision.unreadable and not is_last)
    alarm = next((hit.words for hit in reversed(hits) if hit.step <= step), "")
    reply = " ".join((decision.response or "").split()).encode("ascii", "replace").decode()
    lines = []
    if decision.response is not None and not is_last:
        lines = textwrap.wrap(f"Reply: {reply[:400]}", 130, max_lines=2)
    strip = np.full((_CAPTION, _WIDTH + _HEIGHT, 3), 24, np.uint8)
    headline = f"{step * STEP_S:4.1f} s    {so_far[-1, SPEED]:4.1f} m/s    {doing}"
    cv2.putText(strip, headline, (12, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.7, _TEXT, 1, cv2.LINE_AA)
    cv2.putText(
        strip, alarm, (_WIDTH + 12, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _ALARM, 1, cv2.LINE_AA
    )
    for number, line in enumerate(lines):
        cv2.putText(
            strip,
            line,
            (12, 56 + 22 * number),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.55,
            _TEXT,
            1,
            cv2.LINE_AA,
        )
    return strip


def write_replay(
    path: Path,
    camera_view: DriverCamera,
    episode: Drive,
    decisions: Sequence[Decision],
    every_steps: int,
) -> None:
    """The camera beside a top-down view, over the reply and the action. It plays in real time."""
    hits = collisions(episode)

    def frames() -> Iterator[Image]:
        for step in (*range(0, episode.step, every_steps), episode.step):
            above = _from_above(
                camera_view, episode, step, overhead(episode.trace[step], _HEIGHT, 60, 12)
            )
            views = np.hstack([camera_view.image(episode, step, (_WIDTH, _HEIGHT)), above])
            decision = decisions[min(step // STEPS_PER_DECISION, len(decisions) - 1)]
            yield np.vstack([views, _caption(episode, step, decision, hits)])

    write_video(path, frames(), 1 / (every_steps * STEP_S))
