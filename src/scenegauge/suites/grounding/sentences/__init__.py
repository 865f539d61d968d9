"""From a sentence as people say it to a small tree. Nothing here knows geometry."""
