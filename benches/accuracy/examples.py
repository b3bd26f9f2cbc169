"""Run the command of every recipe example in the sandbox, and report those that their programs refuse.

    examples.py [RECIPES.toml ...]

It finds bad options and bad syntax in embedded scripts. It does not judge the effect: many examples name files,
hosts or services that the sandbox lacks.
"""

import re
import shlex
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import sandbox

RECIPES = Path(__file__).parents[2] / "index/recipes"
SHARED = 20
MISSING = re.compile(r"command not found|not installed|is not a git command|docker compose|unknown shorthand flag")
REFUSED = re.compile(
    r"(invalid|unrecognized|unknown|illegal) (option|switch|predicate|command|flag)"
    r"|syntax error|compile error|unterminated|unmatched|missing (operand|argument)|expression #|SyntaxError",
    re.IGNORECASE,
)


def errors_of(tree: Path, commands: list[str]) -> Iterator[str]:
    """What each command says on standard error. Several share a sandbox, until one of them ends its shell."""
    while commands:
        # Half a second is enough for a program to read its arguments.
        lines = [
            f"printf '\\1' >&2; timeout -s KILL 0.5 bash -c {shlex.quote(it)} >/dev/null" for it in commands[:SHARED]
        ]
        errors = sandbox.run(tree, "\n".join(lines)).errors.split("\1")[1:]
        if not errors:
            raise RuntimeError("the sandbox did not start")
        yield from errors
        commands = commands[len(errors) :]


def main() -> int:
    files = [Path(name) for name in sys.argv[1:]] or sorted(RECIPES.glob("*.toml"))
    recipes = [recipe for file in files for recipe in tomllib.loads(file.read_text()).get("recipe", [])]
    commands = {
        it["want"]: recipe["id"] for recipe in recipes if "command" in recipe for it in recipe.get("examples", [])
    }
    counts: Counter[str] = Counter()
    with sandbox.fixture() as tree:
        for (command, recipe), errors in zip(commands.items(), errors_of(tree, list(commands)), strict=True):
            verdict = (
                "lack a program" if MISSING.search(errors) else "refused" if REFUSED.search(errors) else "accepted"
            )
            counts[verdict] += 1
            if verdict == "refused":
                print(f"{recipe}: {command}\n    {errors.strip().splitlines()[0]}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return 1 if counts["refused"] else 0


if __name__ == "__main__":
    sys.exit(main())
