"""Poses, cameras, boxes, floors and paths. Nothing here knows a dataset."""
