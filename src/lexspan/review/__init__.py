"""Suggesting names, asking about them, and measuring a model. Only retraining needs torch."""
