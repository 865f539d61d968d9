"""Language as a sensor: a proposer lists what a sentence could mean, and a predictor places each meaning."""
