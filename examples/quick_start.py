"""Learn 2D-LCoLBP and a linear SVM, and print their accuracy and speed.

Give a folder with a subfolder for each class, or nothing for the bundled textures.
"""

import sys
import time

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from sklbp.datasets import load_folder, load_textures
from sklbp.learn import LCoLBP

images, labels = load_folder(sys.argv[1]) if len(sys.argv) > 1 else load_textures()
print(f"{len(images)} images in {len(set(labels))} classes")

# As in the paper: half of each class trains, over ten random splits.
model = make_pipeline(LCoLBP(), SVC(kernel="linear"))
halves = StratifiedShuffleSplit(10, train_size=0.5, random_state=0)
start = time.perf_counter()
scores = cross_validate(model, images, labels, cv=halves, error_score="raise")["test_score"]
each = (time.perf_counter() - start) / (len(scores) * len(images))

print(f"accuracy: {np.mean(scores):.1%} (standard deviation {np.std(scores):.1%})")
print(f"speed: {1000 * each:.2f} ms an image, to read, describe and classify it")
