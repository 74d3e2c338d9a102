"""From targets to a trained network, in torch."""
