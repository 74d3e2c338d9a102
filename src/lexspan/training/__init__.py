"""Learning a tagger. Everything here but `api` needs torch."""
