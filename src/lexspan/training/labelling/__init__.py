"""From a list and text to targets."""
