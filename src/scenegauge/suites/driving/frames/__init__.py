"""Scene graphs and images from scenarios, recordings and stored episodes."""
