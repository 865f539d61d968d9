"""The names of the built-in indoor tasks, and where each task is. Knowing them loads no task."""

ON_ROOMS = {
    "object_counting": "counting:ONE_KIND",
    "object_counting_pair": "counting:TWO_KINDS",
    "object_size_estimation": "object_size:ESTIMATE",
    "object_size_comparison": "object_size:COMPARE",
    "room_size_estimation": "room_size:TASK",
    "object_abs_distance": "object_distance:TASK",
    "object_rel_distance": "nearest_object:OF_FOUR",
    "object_rel_distance_v2": "nearest_object:OF_THREE",
    "object_rel_distance_v3": "nearest_object:OF_TWO",
    "object_rel_distance_farthest": "farthest_object:TASK",
    "object_rel_direction_hard": "direction:HARD",
    "object_rel_direction_medium": "direction:MEDIUM",
    "object_rel_direction_easy": "direction:EASY",
    "object_rel_direction_away": "direction:AWAY",
    "obj_appearance_order": "appearance_order:TASK",
    "route_planning": "route_planning:TASK",
    "camera_obj_abs_dist": "camera_distance:TASK",
    "camera_obj_rel_dist_v1": "camera_nearest:OF_FOUR",
    "camera_obj_rel_dist_v2": "camera_nearest:OF_THREE",
    "camera_obj_rel_dist_v3": "camera_nearest:OF_TWO",
    "obj_obj_relative_pos_lr": "pair_position:LEFT_RIGHT",
    "obj_obj_relative_pos_ud": "pair_position:UP_DOWN",
    "obj_obj_relative_pos_nf": "pair_position:NEAR_FAR",
    "camera_displacement": "camera_displacement:TASK",
    "camera_movement_direction_v1": "camera_movement:OF_FOUR",
    "camera_movement_direction_v2": "camera_movement:OF_THREE",
    "camera_movement_direction_v3": "camera_movement:OF_TWO",
}
ON_VIEWS = {
    "mark_depth": "mark_depth:TASK",
    "mark_nearer": "mark_nearer:TASK",
    "mark_correspondence": "mark_correspondence:TASK",
    "camera_rotation": "camera_rotation:TASK",
    "object_bearing_from_view": "bearing_from_view:TASK",
    "object_after_move": "after_move:TASK",
    "object_compass": "compass:TASK",
    "which_view": "which_view:TASK",
    "object_point": "pointing:POINT",
    "object_box": "pointing:BOX",
}
GROUPS = {"views": tuple(ON_VIEWS)}
DIRECTION_TASKS = tuple(name for name in ON_ROOMS if name.startswith("object_rel_direction_"))
MARK_TASKS = tuple(name for name in ON_VIEWS if name.startswith("mark_"))
ALIASES = {
    "object_rel_direction_v1": "object_rel_direction_hard",
    "object_rel_direction_v2": "object_rel_direction_medium",
    "object_rel_direction_v3": "object_rel_direction_easy",
    "camera_movement_direction": "camera_movement_direction_v1",
}
