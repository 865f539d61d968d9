"""Generated streets and junctions with traffic, as ScenarioNet scenarios."""
