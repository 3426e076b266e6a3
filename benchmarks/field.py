"""Measure `TextureClassifier` on few images, strangers, rare classes, and changes as classes."""

import argparse
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.metrics import recall_score, roc_auc_score

import databases
from sklbp.learn import SurfaceLBP, TextureClassifier


def fitted(images, labels, train, **params):
    return TextureClassifier(**params).fit([images[at] for at in train], labels[train])


def drawn(labels, sizes, rng):
    """Return the training images of as many random classes, and the classes' other images."""
    classes = rng.permutation(np.unique(labels))[: len(sizes)]
    members = [rng.permutation(np.flatnonzero(labels == each)) for each in classes]
    train, test = zip(*map(np.split, members, np.c_[sizes]), strict=True)
    return classes, np.concatenate(train), np.concatenate(test)


#: For each database, the features of all its images under each condition.
ROWS = {}


def few_images(size, images, labels, rng):
    """Train on few images of up to 20 classes, and test on the others, changed."""
    _, train, test = drawn(labels, [size] * min(20, len(np.unique(labels))), rng)
    model = fitted(images, labels, train).classifier_
    if id(images) not in ROWS:
        ROWS[id(images)] = {
            each: SurfaceLBP().transform(databases.changed(images, each))
            for each in ("clean", "blur-1.2", "half-exposure", "dark-corners")
        }
    scores = {
        each: model.score(rows[test], labels[test]) for each, rows in ROWS[id(images)].items()
    }
    return {"kept copies": model.n_copies_ > 0, **scores}


def strangers(images, labels, rng):
    classes = rng.permutation(np.unique(labels))
    known = np.isin(labels, classes[round(0.3 * len(classes)) :])
    train = next(databases.splits(labels, 1, rng.integers(1000)))
    model = fitted(images, labels, np.flatnonzero(train & known))
    shares, known = model.familiarity([images[at] for at in np.flatnonzero(~train)]), known[~train]
    return {"AUC": roc_auc_score(known, shares)} | {
        f"{name} under {threshold}": np.mean(shares[which] < threshold)
        for threshold in (0.01, 0.05, 0.1)
        for name, which in [("known", known), ("strangers", ~known)]
    }


def rare_class(images, labels, rng):
    classes, train, test = drawn(labels, [50, 3], rng)
    model = fitted(images, labels, train)
    answers = model.predict([images[at] for at in test])
    common, rare = recall_score(labels[test], answers, labels=classes, average=None)
    others = [images[at] for at in np.flatnonzero(~np.isin(labels, classes))[::4]]
    return {
        "recall of 50": common,
        "recall of 3": rare,
        "median familiarity of others": np.median(model.familiarity(others)),
    }


def large_class(images, labels, rng):
    """Test on crops that are too small to recognise, which a biased model gives to one class."""
    shares, seed = {}, rng.integers(1000)
    for size in 50, 20:
        classes, train, test = drawn(labels, [size] + [20] * 9, np.random.default_rng(seed))
        answers = fitted(images, labels, train).predict([images[at][:32, :32] for at in test])
        shares[f"share of a class of {size}"] = np.mean(answers == classes[0])
    return shares


def one_each(images, labels, rng):
    _, train, test = drawn(labels, [1] * len(np.unique(labels)), rng)
    model = fitted(images, labels, train)
    odds = model.predict_proba([images[at] for at in test])
    right = model.classes_[odds.argmax(axis=1)] == labels[test]
    return {"accuracy": right.mean(), "confidence": odds.max(axis=1).mean()}


def change_is_class(change, images, labels, rng):
    is_changed = np.arange(400) % 2
    images = [images[at] for at in rng.permutation(len(images))[:400]]
    images[1::2] = databases.changed(images[1::2], change)
    return {
        f"augment={augment}": fitted(images, is_changed, np.arange(100), augment=augment).score(
            images[100:], is_changed[100:]
        )
        for augment in (True, False)
    }


TRIALS = {
    **{
        f"{size}-each": (partial(few_images, size), ["kth_tips", "kth_tips_dim", "brodatz_16"])
        for size in (3, 5, 10)
    },
    "strangers": (strangers, databases.NAMES),
    "rare-class": (rare_class, ["kth_tips"]),
    "large-class": (large_class, ["kth_tips"]),
    "one-each": (one_each, databases.NAMES),
    "sharp-or-blurred": (partial(change_is_class, "blur-0.7"), ["kth_tips"]),
    "clean-or-jpeg": (partial(change_is_class, "jpeg-50"), ["kth_tips"]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help=f"holds the folders {', '.join(databases.NAMES)}")
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.repeats)
    load = cache(partial(databases.load, args.root))
    for name in args.trials:
        trial, names = TRIALS[name]
        for database in names:
            data = load(database)
            runs = [trial(*data, np.random.default_rng(seed)) for seed in seeds]
            means = (f"{key} {np.mean([run[key] for run in runs]):.3f}" for key in runs[0])
            print(f"{name}, {database}: {', '.join(means)}", flush=True)


if __name__ == "__main__":
    main()
