"""From a trained network to a model's files."""
