"""Labels for requests that come with a command alone, from what the recipes draft for them."""

import json
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

PAIRS = Path(__file__).parents[1] / "adapter/pairs"
# A shape of command stands for a recipe that has this share of the commands with that shape.
SURE_SHARE = 0.85
# Where a wrong draft leaves out more words than this, too many of them are mere wording.
MAX_BLAMED_WORDS = 2


@dataclass(frozen=True)
class Draft:
    recipe_id: str
    command: str
    left_out: list[str]


@dataclass(frozen=True)
class Label:
    request: str
    command: str
    recipe_id: str
    is_right: bool = True
    """Otherwise the recipe is the nearest, and fails the request."""


def pairs() -> list[tuple[str, str]]:
    """The adapter's requests and commands, but for every fourth, which is kept for models/confidence.py."""
    lines = [line.split("\t") for path in sorted(PAIRS.glob("*.tsv")) for line in path.read_text().splitlines()]
    return [(request, command) for at, (request, command) in enumerate(lines) if at % 4]


class Drafts:
    def __init__(self, program: Path, requests: list[str]) -> None:
        done = subprocess.run([program], input="\n".join(requests), text=True, stdout=subprocess.PIPE, check=True)
        described = zip(requests, done.stdout.split("\n")[:-1], strict=True)
        self._drafts = {request: [Draft(*it) for it in json.loads(line)] for request, line in described}

    def left_out(self, label: Label) -> set[str]:
        """The words that the label's recipe does not explain. Where it is right all the same, they are wording."""
        own = [it for it in self._drafts.get(label.request, []) if it.recipe_id == label.recipe_id]
        command = label.command if label.is_right else own[0].command
        return {word.lower() for it in own if it.command == command for word in it.left_out}

    def labels(self, unlabelled: list[tuple[str, str]], known: list[Label], templates: str) -> list[Label]:
        """By a draft that is the command, or else by the command's shape among the `known`, or else as a failure."""
        fixed = set(re.findall(r"[\w-]+", templates))
        shapes: dict[str, Counter[str]] = defaultdict(Counter)
        for it in known:
            shapes[_shape(it.request, it.command, fixed)][it.recipe_id] += 1

        def label(request: str, command: str) -> Label | None:
            drafts = self._drafts[request]
            if same := next((it for it in drafts if it.command == command), None):
                return Label(request, command, same.recipe_id)
            alike = shapes[_shape(request, command, fixed)]
            for recipe_id, count in alike.most_common(1):
                if count >= SURE_SHARE * alike.total():
                    return Label(request, command, recipe_id)
            failed = Label(request, command, drafts[0].recipe_id, is_right=False) if drafts and not alike else None
            return failed if failed and 0 < len(self.left_out(failed)) <= MAX_BLAMED_WORDS else None

        return [found for pair in unlabelled if (found := label(*pair)) and " + " not in found.recipe_id]


def _shape(request: str, command: str, fixed: set[str]) -> str:
    """The command without the words that the request gave it. Those `fixed` in some recipe stay."""
    given = {word.rstrip(".") for word in re.findall(r"[\w./~*@-]+", request)}

    def hide(word: re.Match[str]) -> str:
        is_value = word[0].rstrip("/") in given or word[0] in given
        return "_" if is_value and (word[0].isdigit() or word[0] not in fixed) else word[0]

    return re.sub(r"[\w./~*@-]+", hide, command)
