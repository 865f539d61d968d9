"""Which queries train a model and which test it."""
