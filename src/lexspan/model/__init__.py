"""A model: its folder, a word's features, and its networks and heads on ONNX Runtime."""
