"""Tune a descriptor and its classifier together, in a scikit-learn pipeline."""

from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from sklbp.datasets import load_textures
from sklbp.learn import LCoLBP

# Small tiles make the task hard enough for the parameters to matter.
images, labels = load_textures(size=24)
train, test, train_labels, test_labels = train_test_split(
    images, labels, stratify=labels, random_state=0
)

pipeline = Pipeline([("lbp", LCoLBP()), ("svm", SVC(kernel="linear"))])
choices = {"lbp__R": [1, (1, 2, 3)], "lbp__keep": [0.1, 0.4], "svm__C": [0.01, 1]}
search = GridSearchCV(pipeline, choices).fit(train, train_labels)

print(f"best parameters: {search.best_params_}")
print(f"accuracy on unseen tiles: {search.score(test, test_labels):.1%}")
