"""The definitions in plain float64 NumPy: slow, and easy to check against the manual."""
