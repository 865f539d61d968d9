"""One module per outside format. Axes and units are converted here alone."""
