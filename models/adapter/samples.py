"""Write the adapter's training samples, as JSON lines of [prompt, reply]. docs/models.md has the method.

cargo build --release --example adapter-briefs
samples.py target/release/examples/adapter-briefs NL2BASH.jsonl TLDR.zip > samples.jsonl

sayso must be set up, as the prompts hold its encoder's drafts and its index's examples.
"""

import argparse
import json
import random
import re
import subprocess
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
SEED = 1
NO_COMMAND = "?"
# How many pairs are drawn from each of the larger sources.
FROM_RECIPES, FROM_NL2BASH, FROM_TLDR = 4000, 3000, 500
# A condition or a step tends to start at one of these.
CLAUSE = re.compile(
    r",? (?:and|but|then|that|which|with|without|except|excluding|only|not|sorted|skip\w*|ignor\w+) |, "
)
Brief = dict[str, Any]


@dataclass(frozen=True)
class Pair:
    command: str
    brief: Brief
    partial: Brief | None
    """For a pair whose draft is right: the draft that the request gets when a clause is left out."""
    nearest: list[list[str]]


def prompt(brief: Brief) -> str:
    """As `Brief::text` in src/model/chat.rs."""
    labelled = {"Revise": brief.get("revises"), "Draft": brief.get("draft")}
    examples = [f"Example: {purpose}: {command}" for purpose, command in brief.get("examples", [])]
    return "\n".join([*examples, brief["request"], *(f"{label}: {text}" for label, text in labelled.items() if text)])


def describe(briefs: Path, lines: list[str]) -> list[Any]:
    done = subprocess.run([briefs], input="\n".join(lines), text=True, stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text().splitlines()]


def without_clause(request: str, chance: random.Random) -> str | None:
    starts = [found.start() for found in CLAUSE.finditer(request) if found.start() > 10]
    if not starts:
        return None
    start, end = chance.choice(list(zip(starts, [*starts[1:], len(request)], strict=True)))
    return request[:start] + request[end:]


def read(briefs: Path, written: list[list[str]], chance: random.Random, *, check: bool = False) -> list[Pair]:
    """With `check`, a pair is left out if the checker objects to it."""
    described = describe(briefs, [f"{request}\t{command}" for request, command in written])
    kept = [(row, it) for row, it in zip(written, described, strict=True) if it and not (check and it["faults"])]
    cuts = {
        at: cut
        for at, (row, it) in enumerate(kept)
        if it["brief"]["draft"] == row[1] and (cut := without_clause(row[0], chance))
    }
    partials = {
        at: kept[at][1]["brief"] | {"draft": it["brief"]["draft"]}
        for at, it in zip(cuts, describe(briefs, list(cuts.values())), strict=True)
        if it and it["brief"]["draft"]
    }
    return [Pair(row[1], it["brief"], partials.get(at), it["nearest"]) for at, (row, it) in enumerate(kept)]


def sample(pair: Pair, chance: random.Random) -> tuple[str, str]:
    brief = pair.partial if pair.partial and chance.random() < 0.5 else pair.brief
    if chance.random() < 0.12:
        brief = brief | {"draft": None}
    if chance.random() < 0.06:
        brief = brief | {"examples": pair.nearest[:2]}
    return prompt(brief), pair.command


def tldr_pairs(archive: Path) -> Iterator[list[str]]:
    """The examples that have no placeholder, with their program named."""
    with zipfile.ZipFile(archive) as pages:
        for name in sorted(pages.namelist()):
            text = pages.read(name).decode() if name.startswith(("common/", "linux/")) else ""
            for purpose, command in re.findall(r"^- (.*):\n\n`(.*)`$", text, re.MULTILINE):
                plain = re.sub(r"\{\{\[([^|]*)\|.*?\]\}\}", r"\1", command)
                if "{{" not in plain and not plain.startswith(("tldr", "<")):
                    yield [f"{re.sub(r'[][]', '', purpose)} with {Path(name).stem.split('-')[0]}", plain]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ["briefs", "nl2bash", "tldr"]:
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    chance = random.Random(SEED)
    encoder = HERE.parent / "encoder"
    paraphrases = [row for path in sorted(encoder.glob("paraphrases/*.tsv")) for row in rows(path)]
    spoken = [
        [request, row[1]] for row in paraphrases for request in row[2:] if "{{" not in row[1] and row[1][-1:] != "?"
    ]
    nl2bash = [[it["request"], it["command"]] for it in map(json.loads, args.nl2bash.read_text().splitlines())]
    nl2bash = [row for row in nl2bash if "".join(row).isprintable() and not re.search(r"[`$]|specific\)", "".join(row))]
    unrelated = [[request, NO_COMMAND] for request in (encoder / "unrelated.txt").read_text().splitlines()]

    own = read(
        args.briefs, [row for path in sorted(HERE.glob("pairs/*.tsv")) for row in rows(path)] + unrelated, chance
    )
    recipes = read(args.briefs, chance.sample(spoken, FROM_RECIPES), chance)
    public = chance.sample(nl2bash, FROM_NL2BASH) + chance.sample(list(tldr_pairs(args.tldr)), FROM_TLDR)
    checked = read(args.briefs, public, chance, check=True)
    revisions = [
        (prompt({"request": change, "revises": old}), new) for old, change, new in rows(HERE / "revisions.tsv")
    ]
    # The noisier sources come first, so that the last steps set the style.
    for pairs in [checked + recipes[::2] + own, recipes[1::2] + own, own]:
        epoch = [sample(pair, chance) for pair in pairs] + revisions
        chance.shuffle(epoch)
        print("\n".join(map(json.dumps, epoch)))


if __name__ == "__main__":
    main()
