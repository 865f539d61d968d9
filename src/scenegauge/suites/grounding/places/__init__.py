"""From the tree of a sentence to the places in a scene graph that it could mean."""
