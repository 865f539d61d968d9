"""The Language Sensor Model. Only `settings` and `features` can be imported without torch."""
