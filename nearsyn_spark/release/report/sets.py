"""What a report shows of the classifiers."""

from collections import defaultdict
from typing import Any

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.evaluation import choice
from nearsyn_spark.release.release import Release
from nearsyn_spark.release.report.screen import Screen
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.stages.choice import features

MOST_SETS = 300
SHOWN_FEATURES = 8  # for each member, and as many against it

WeightedFeatures = list[tuple[str, float]]


def describe_sets(release: Release, screen: Screen) -> dict[str, Any]:
    """Each method's accuracy over all sets, and the most used sets in full."""
    report = choice.from_training(release)
    rows_of_set = defaultdict(list)  # a row for each method
    for row in report.sets:
        if row["view"] == "whole" and all(map(screen.may_show, row["words"])):
            rows_of_set[row["synset_id"]].append(row)
    most_used = sorted(rows_of_set, key=lambda id: -rows_of_set[id][0]["examples"])[:MOST_SETS]
    sets = [
        {"words": rows_of_set[id][0]["words"], "methods": rows_of_set[id], "features": _features(release, id, screen)}
        for id in most_used
    ]
    methods = [summary for summary in report.methods if summary.view == "whole"]
    return {"methods": methods, "sets": sets, "total": len(rows_of_set)}


def _features(release: Release, set_id: int, screen: Screen) -> list[dict[str, WeightedFeatures]]:
    """For each member, the features that most raise and most lower it against the mean of the others."""
    model = release.chooser.model(set_id, DEFAULT_METHOD)
    members = model.weights.shape[1]
    mean_of_others = (model.weights.sum(axis=1, keepdims=True) - model.weights) / (members - 1)

    def strongest(margins: Array, sign: int) -> WeightedFeatures:
        shown: WeightedFeatures = []
        for row in np.argsort(-sign * margins, kind="stable"):
            if len(shown) == SHOWN_FEATURES or sign * margins[row] <= 0:
                break
            name = features.describe(int(model.features[row]), release.tables.words)
            if screen.may_show_together(word.strip("[]") for word in name.split()):
                shown.append((name, round(float(margins[row]), 2)))
        return shown

    return [
        {"for": strongest(margins, 1), "against": strongest(margins, -1)}
        for margins in (model.weights - mean_of_others).T
    ]
