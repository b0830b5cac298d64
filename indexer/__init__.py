"""Make the text in a video archive findable."""
