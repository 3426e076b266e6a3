"""Descriptors and codes of images that are stored in chunks."""
