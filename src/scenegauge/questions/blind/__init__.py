"""Models that never see a picture: baselines, the audit, and the balancing that keeps them at chance."""
