"""`WhitenedKernelClassifier`, which classifies rows of features."""
