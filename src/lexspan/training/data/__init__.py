"""What training reads: its sources, a sample of the text, the corpus and its targets."""
