"""Learning a tagger. `api.train` is the way in. Torch is imported only once a recipe is chosen."""
