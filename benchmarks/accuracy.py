"""Measure accuracy on a folder of databases, and print it as Markdown tables.

The first table is the default classifier's, when the test images alone are changed. The others
follow the papers' protocols.

Half of each class trains, over random splits. Bins, scaling and classifiers are learnt from the
training half alone. Unless a descriptor learns, each image is described once for all splits.
"""

import argparse
import time
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
from sklearn.base import clone

import databases
from methods import PUBLISHED, SUITES
from sklbp import learn
from sklbp.learn._transformers._hue import fill_in

CONDITIONS = [*databases.CHANGES, *databases.INVERSIONS]


def grid_of(database):
    return (2, 2) if database == "orl_faces" else None


def camera_table(root, names, conditions, make_splits):
    """Train `TextureClassifier` on the clean images, and test it on changed ones."""
    print(f"\n| Database | `augment` | {' | '.join(conditions)} | sure and wrong |")
    print("| --- | --- |" + " ---: |" * (1 + len(conditions)))
    for name in names:
        (images, labels), grid = databases.load(root, name), grid_of(name)
        features = learn.SurfaceLBP(grid=grid)
        tests = [features.transform(databases.changed(images, each)) for each in conditions]
        for augment in True, False:
            results = []
            for train in make_splits(labels):
                model = learn.TextureClassifier(grid=grid, augment=augment)
                model.fit(list(compress(images, train)), labels[train])
                for rows in tests:
                    odds = model.classifier_.predict_proba(fill_in(rows[~train], model.mean_hues_))
                    right = model.classes_[odds.argmax(axis=1)] == labels[~train]
                    results.append([right.mean(), np.mean(~right & (odds.max(axis=1) > 0.9))])
            right, sure_and_wrong = 100 * np.reshape(results, (-1, len(tests), 2)).mean(axis=0).T
            cells = " | ".join(f"{each:.1f}" for each in [*right, sure_and_wrong.max()])
            print(f"| {name} | {augment} | {cells} |", flush=True)


def table(root, database, methods, conditions, make_splits):
    images, labels = databases.load(root, database)
    grid, splits = grid_of(database), list(make_splits(labels))
    cells = {name: [] for name in methods}
    clean = {}

    def describe(images, cache, features):
        if id(features) not in cache:
            start = time.perf_counter()
            rows = features.set_params(grid=grid).transform(images)
            cache[id(features)] = rows, 1000 * (time.perf_counter() - start) / len(rows)
        return cache[id(features)]

    def transformers(method, images, cache):
        """Return one for each split. Those that learn see every second training image."""
        if (key := repr(method.features)) not in cache:
            cache[key] = [clone(method.features)] * len(splits)
            if method.learns:
                parts = (list(compress(images, train))[::2] for train in splits)
                cache[key] = [clone(method.features).fit(part) for part in parts]
        return cache[key]

    for condition in conditions:
        changed = databases.changed(images, condition), clean if condition == "clean" else {}
        source = changed if condition in databases.CHANGES else (images, clean)
        for name, method in methods.items():
            scores = []
            for train, features in zip(splits, transformers(method, *source), strict=True):
                train_rows, rows = (describe(*each, features)[0] for each in (source, changed))
                model = clone(method.classifier(4 if grid else 1))
                model.fit(train_rows[train], labels[train])
                scores.append(model.score(rows[~train], labels[~train]))
            score = 100 * np.mean(scores)
            published = PUBLISHED.get((database, condition), {}).get(name)
            cells[name].append(f"{score:.1f}" + (f" ({published:.1f})" if published else ""))

    print(f"\n### {database}\n\n| Method | Length | ms | {' | '.join(conditions)} |")
    print("| --- |" + " ---: |" * (2 + len(conditions)))
    for name, method in methods.items():
        rows, milliseconds = describe(images, clean, transformers(method, images, clean)[0])
        length = round(method.keep * rows.shape[1])
        print(
            f"| {name} | {length} | {milliseconds:.2f} | {' | '.join(cells[name])} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "root", type=Path, help=f"holds any of the folders {', '.join(databases.NAMES)}"
    )
    parser.add_argument("--databases", nargs="+", help="these, or any folders of classes in it")
    parser.add_argument("--suite", choices=["camera", *SUITES], help="default: camera, all")
    parser.add_argument("--match", default="", help="only the methods whose name holds this")
    parser.add_argument("--conditions", nargs="+", choices=[*CONDITIONS, *databases.CAMERAS])
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    names = args.databases or [name for name in databases.NAMES if (args.root / name).is_dir()]
    if not names:
        parser.error(f"{args.root} holds none of {', '.join(databases.NAMES)}")
    make_splits = partial(databases.splits, count=args.splits, first_seed=args.first_seed)
    if args.suite == "camera" or not (args.suite or args.match or args.conditions):
        conditions = args.conditions or ["clean", *databases.CAMERAS]
        camera_table(args.root, names, conditions, make_splits)
    if args.suite == "camera":
        return
    suite = SUITES[args.suite or "all"]
    methods = {name: method for name, method in suite.items() if args.match in name}
    print("\nAccuracy in percent, with the published figure in brackets; ms to describe an image.")
    for name in names:
        table(args.root, name, methods, args.conditions or CONDITIONS, make_splits)


if __name__ == "__main__":
    main()
