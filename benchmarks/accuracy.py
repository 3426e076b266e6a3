"""Run the papers' protocols on a folder of databases, and print the accuracies as Markdown tables.

Half of each class trains, over random splits. Bins, scaling and classifiers are learnt from the
training half alone. Describing an image learns nothing, so each is described once for all splits.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import clone

import databases
from methods import PUBLISHED, SUITES

CONDITIONS = [*databases.CHANGES, *databases.INVERSIONS]


def accuracy(classifier, train_rows, test_rows, labels, splits):
    scores = [
        clone(classifier)
        .fit(train_rows[train], labels[train])
        .score(test_rows[~train], labels[~train])
        for train in splits
    ]
    return 100 * np.mean(scores)


def table(root, database, methods, conditions, make_splits):
    images, labels = databases.load(root, database)
    grid, splits = (2, 2) if database == "orl_faces" else None, list(make_splits(labels))
    cells = {name: [] for name in methods}
    clean = {}

    def describe(images, cache, features):
        if repr(features) not in cache:
            start = time.perf_counter()
            rows = clone(features).set_params(grid=grid).transform(images)
            cache[repr(features)] = rows, 1000 * (time.perf_counter() - start) / len(rows)
        return cache[repr(features)]

    for condition in conditions:
        changed, cache = databases.changed(images, condition), clean if condition == "clean" else {}
        for name, method in methods.items():
            rows, _ = describe(changed, cache, method.features)
            train_rows = (
                describe(images, clean, method.features)[0]
                if condition in databases.INVERSIONS
                else rows
            )
            score = accuracy(method.classifier(4 if grid else 1), train_rows, rows, labels, splits)
            published = PUBLISHED.get((database, condition), {}).get(name)
            cells[name].append(f"{score:.1f}" + (f" ({published:.1f})" if published else ""))

    print(f"\n### {database}\n\n| Method | Length | ms | {' | '.join(conditions)} |")
    print("| --- |" + " ---: |" * (2 + len(conditions)))
    for name, method in methods.items():
        rows, milliseconds = describe(images, clean, method.features)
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
    parser.add_argument("--suite", choices=SUITES, default="all")
    parser.add_argument("--match", default="", help="only the methods whose name holds this")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    names = args.databases or [name for name in databases.NAMES if (args.root / name).is_dir()]
    if not names:
        parser.error(f"{args.root} holds none of {', '.join(databases.NAMES)}")
    methods = {name: method for name, method in SUITES[args.suite].items() if args.match in name}
    print("Accuracy in percent, with the published figure in brackets; ms to describe an image.")
    for name in names:
        table(
            args.root,
            name,
            methods,
            args.conditions,
            partial(databases.splits, count=args.splits, first_seed=args.first_seed),
        )


if __name__ == "__main__":
    main()
