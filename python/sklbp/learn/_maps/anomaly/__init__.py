"""`TextureAnomalyDetector`, which finds defects after seeing good images."""
