"""`TextureSegmenter`, which labels each pixel after seeing a few strokes."""
