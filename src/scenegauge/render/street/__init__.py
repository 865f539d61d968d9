"""The street camera: a painted ground under rasterised road users."""
