"""The HTTP server. Its modules need the `serve` extra, so import them through `errors.require`."""
