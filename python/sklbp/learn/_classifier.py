class TextureClassifier:
    pass
