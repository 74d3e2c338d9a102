"""What is added to the mentions that have been found. An enricher is one module here."""
