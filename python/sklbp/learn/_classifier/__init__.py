"""`TextureClassifier`, and the augmented copies that it learns from."""
