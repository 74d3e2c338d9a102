"""Words, sentences, paragraphs, and the one rule for "the same name"."""
