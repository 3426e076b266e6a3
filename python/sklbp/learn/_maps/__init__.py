"""The estimators that give a value for each pixel, and the tiles that they work in."""
