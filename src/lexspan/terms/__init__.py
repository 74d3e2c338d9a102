"""Term lists: reading them, matching them, and following abbreviations."""
