"""Runs that differ only in their seed, with the mean and deviation of each score."""

import json
import statistics
from collections.abc import Mapping, Sequence
from typing import Any


def _unseeded(recipe: Mapping[str, Any]) -> str:
    stages = {
        name: {key: each for key, each in stage.items() if key != "seed"} for name, stage in recipe.items()
    }
    return json.dumps(stages, sort_keys=True)


def seed_groups(
    rows: Sequence[Mapping[str, Any]], recipes: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """`rows` have a `system` and its `scores`. The same recipe twice, seeds and all, counts once."""
    groups: dict[str, dict[str, Mapping[str, Any]]] = {}
    for row, recipe in zip(rows, recipes, strict=True):
        if recipe:
            groups.setdefault(_unseeded(recipe), {}).setdefault(json.dumps(recipe, sort_keys=True), row)
    found = []
    for members in (list(group.values()) for group in groups.values() if len(group) > 1):
        columns = {name: [row["scores"][name] for row in members] for name in members[0]["scores"]}
        found.append(
            {
                "seeds": [row["system"] for row in members],
                "mean": {name: statistics.mean(values) for name, values in columns.items()},
                "deviation": {name: statistics.stdev(values) for name, values in columns.items()},
            }
        )
    return found


def seed_rows(groups: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    return [
        [
            f"{len(group['seeds'])} seeds of {group['seeds'][0]}",
            *(f"{mean:.2f} ± {group['deviation'][name]:.2f}" for name, mean in group["mean"].items()),
        ]
        for group in groups
    ]
