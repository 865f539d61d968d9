"""The VLA-3D layout: `<root>/<Dataset>/<id>/<id>_<suffix>`, read and written one scene at a time."""
