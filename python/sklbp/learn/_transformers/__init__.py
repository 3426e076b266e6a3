"""The transformers, which turn each image into a row of features."""
