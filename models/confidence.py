"""Fit index/confidence.toml: the chance that a recipe's draft is right. docs/accuracy.md has the method.

cargo build --release --example adapter-briefs
PYTHONPATH=benches/accuracy confidence.py target/release/examples/adapter-briefs BATCH.jsonl...

It learns from the batches named, and from the quarter of the adapter's pairs that the encoder was not trained on. A pair's
command is the draft wherever that is right.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import sandbox
import score

HERE = Path(__file__).parent
# The pairs were written to be hard, so a batch's request counts for more.
BATCH_WEIGHT = 3.0
RIDGE = 2.0
NEWTON_STEPS = 12
Case = tuple[dict[str, float], bool, float]


def describe(briefs: Path, requests: list[str], *folder: Path) -> list[Any]:
    done = subprocess.run([briefs, *folder], input="\n".join(requests), text=True, stdout=subprocess.PIPE, check=True)
    return [json.loads(line) or {"signs": None} for line in done.stdout.split("\n")[:-1]]


def cases(briefs: Path, batches: list[Path]) -> list[Case]:
    """Each draft's signs, whether it is right, and its weight."""
    pairs = [
        line.split("\t") for path in sorted(HERE.glob("adapter/pairs/*.tsv")) for line in path.read_text().splitlines()
    ][::4]
    described = zip(pairs, describe(briefs, [request for request, _ in pairs]), strict=True)
    found = [(it["signs"], it["brief"]["draft"] == command, 1.0) for (_, command), it in described if it["signs"]]
    tasks = [task for batch in batches for task in score.load(batch)]
    with sandbox.fixture() as tree:
        judge = score.Judge(tree)
        for task, it in zip(
            tasks, describe(briefs, [task.request for task in tasks], tree / sandbox.PROJECT), strict=True
        ):
            if it["signs"]:
                found.append((it["signs"], judge.fault(task, it["brief"]["draft"]) is None, BATCH_WEIGHT))
    return found


def fit(found: list[Case]) -> dict[str, float]:
    names = sorted(found[0][0])
    signs = np.array([[case[0][name] for name in names] for case in found])
    right, shares = (np.array([case[column] for case in found], float) for column in (1, 2))
    weights = np.zeros(len(names))
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-signs @ weights))
        curvature = signs.T * (shares * chances * (1 - chances)) @ signs + RIDGE * np.eye(len(names))
        weights += np.linalg.solve(curvature, signs.T @ (shares * (right - chances)) - RIDGE * weights)
    return dict(zip(names, weights.tolist(), strict=True))


def save(weights: dict[str, float]) -> None:
    lines = ["# Written by models/confidence.py: the weight of each sign of src/answer/confidence.rs."]
    lines += [f"{name} = {weight:.3f}" for name, weight in weights.items()]
    (HERE.parent / "index/confidence.toml").write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("briefs", type=Path)
    parser.add_argument("batches", type=Path, nargs="+")
    args = parser.parse_args()
    save(fit(cases(args.briefs, args.batches)))


if __name__ == "__main__":
    main()
