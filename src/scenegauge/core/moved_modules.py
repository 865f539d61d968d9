"""Modules that plug-ins of an earlier release could import keep their old names."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "core.reading": "core.files",
    "formats.archived": "formats.archives.paths",
    "formats.class_names": "formats.rooms.class_names",
    "formats.colmap": "formats.rooms.colmap",
    "formats.csv_table": "formats.tables.csv_table",
    "formats.frame_images": "formats.media.frame_images",
    "formats.images": "formats.media.images",
    "formats.json_members": "formats.tables.json_members",
    "formats.metavqa": "formats.questions.metavqa",
    "formats.motion_submission": "formats.motion.motion_submission",
    "formats.npy": "formats.tables.npy",
    "formats.number_text": "formats.tables.number_text",
    "formats.nuscenes": "formats.driving.nuscenes",
    "formats.nuscenes_index": "formats.driving.nuscenes_index",
    "formats.pcd": "formats.meshes.pcd",
    "formats.phone_depth": "formats.rooms.phone_depth",
    "formats.ply": "formats.meshes.ply",
    "formats.point_table": "formats.meshes.point_table",
    "formats.room_metadata": "formats.rooms.room_metadata",
    "formats.scenario_repairs": "formats.driving.scenario_repairs",
    "formats.scenarionet": "formats.driving.scenarionet",
    "formats.sens": "formats.rooms.sens",
    "formats.spreadsheet": "formats.tables.spreadsheet",
    "formats.street_episodes": "formats.driving.street_episodes",
    "formats.textured_mesh": "formats.meshes.textured_mesh",
    "formats.tfrecord": "formats.driving.tfrecord",
    "formats.thor_magni": "formats.motion.thor_magni",
    "formats.track_tables": "formats.motion.track_tables",
    "formats.traffic_inputs": "formats.driving.traffic_inputs",
    "formats.trajectory": "formats.rooms.trajectory",
    "formats.video": "formats.media.video",
    "formats.vsibench": "formats.questions.vsibench",
    "formats.waymo": "formats.driving.waymo",
    "questions.answer_odds": "questions.blind.answer_odds",
    "questions.asking": "questions.chat_predictor",
    "questions.balancing": "questions.blind.balancing",
    "questions.baselines": "questions.blind.baselines",
    "questions.blind_audit": "questions.blind.audit",
    "questions.choice_model": "questions.blind.choice_model",
    "questions.cues": "questions.blind.cues",
    "questions.frames": "questions.item_frames",
    "questions.text_model": "questions.blind.text_model",
}
# Moved module -> the old and new names of its classes.
_RENAMED = {"formats.csv_table": {"Row": "TableRow"}, "questions.frames": {"Frames": "ItemFrames"}}


class MovedModules:
    """An entry for `sys.meta_path`. It comes last, so it is asked only for a module that has no file."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, old_name = name.partition(".")
        if package != "scenegauge" or old_name not in MOVED:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]  # the base class of loaders is slow to import

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        old_name = placeholder.__name__.removeprefix("scenegauge.")
        module = importlib.import_module(f"scenegauge.{MOVED[old_name]}")
        for old, new in _RENAMED.get(old_name, {}).items():
            setattr(module, old, getattr(module, new))
        sys.modules[placeholder.__name__] = module
