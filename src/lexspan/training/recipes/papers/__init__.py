"""DISTANT, BERT-span and the baselines of their papers."""
