"""People's tracks, and predictions of them."""
