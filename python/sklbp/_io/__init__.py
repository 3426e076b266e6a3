"""The one way in: from arrays, files and batches to checked pixels with their region."""
