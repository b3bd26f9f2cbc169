"""Random requests from the phrasings in recipe files."""

import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex

INDEX = Path(__file__).parents[2] / "index"
Table = dict[str, Any]

# Values are masked before the encoder sees them, so one of each form is enough. None stands for an ordinary word.
ENDINGS = "txt log csv json yaml py tar.gz tar tgz zip gz xz bz2 7z pdf png jpg mp4 mp3 db sql pem deb sh md xml iso"
VALUES: dict[str, list[str | None]] = {
    "file": [f"a.{ending}" for ending in ["txt", "log", "txt", "conf", *ENDINGS.split()]],
    "folder": ["a/"],
    "path": ["/a/b", "/dev/sdb1"],
    "here": ["here", "this folder", "the current directory"],
    "glob": ["a*"],
    "kind": ["python files", ".txt files", "log files", "*.js", "images", "pdfs", "markdown files"],
    "size": ["5 MB"],
    "span": ["5 days", "2 hours", "10 minutes"],
    "number": ["5", "5", "10", "755", "8080"],
    "column": ["price", "city", "amount", "name"],
    "key": ["email", "version", "status", "port"],
    "date": ["2024-05-01"],
    "clock": ["5pm"],
    "url": ["https://example.com/a"],
    "remote": ["a@b:/c"],
    "host": ["example.com"],
    "quoted": ['"a b"'],
    "name": ["a_b", None],
    "word": [None],
}


@dataclass(frozen=True)
class Text:
    """A request, and where its values are."""

    text: str
    values: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Phrasings:
    say: list[str]
    slots: Table
    holes: frozenset[str] = frozenset()
    """What a modifier adds to."""

    def speak(self, chance: random.Random, names: list[str]) -> Text:
        text, values = "", []
        for part in _sequence(iter(re.findall(r"\{\w+\}|[][()|]|[^][()|{]+", chance.choice(self.say))), chance)[0]:
            words, is_value = self._value(part[1:-1], chance, names) if part.startswith("{") else (part.strip(), False)
            if is_value:
                values.append((len(text), len(text) + len(words)))
            text += f"{words} " if words else ""
        return Text(text.rstrip(), tuple(values))

    def _value(self, slot: str, chance: random.Random, names: list[str]) -> tuple[str, bool]:
        kind = self.slots[slot.rstrip("0123456789")]
        if kind.get("choices") and (not kind.get("takes") or chance.random() < 0.7):
            return chance.choice(chance.choice(list(kind["choices"])).split(",")).strip(), True
        pattern = regex.compile(kind.get("pattern", ""), regex.IGNORECASE | regex.VERSION1)
        shapes = [[value or chance.choice(names) for value in VALUES[shape]] for shape in kind["takes"]]
        fitting = [fits for values in shapes if (fits := list(filter(pattern.search, values)))] or shapes
        values = chance.choices(fitting, [1 / (1 + rank) for rank in range(len(fitting))])[0]
        return chance.choice(values[:4] if chance.random() < 0.8 else values), True


@dataclass(frozen=True)
class Recipe:
    source: Table
    phrasings: Phrasings
    modifiers: list[Phrasings]
    """Its own, then those of its families."""
    template: str
    """Its commands, with the families' templates."""

    def needed(self, chance: random.Random) -> list[Phrasings]:
        """Modifiers that meet its needs."""
        needs = [set(need.split("|")) for need in self.source.get("needs", [])]
        choices = [[it for it in self.modifiers if it.holes & need] for need in needs]
        return [chance.choice(modifiers) for modifiers in choices if modifiers]


def _sequence(parts: Iterator[str], chance: random.Random) -> tuple[list[str], str]:
    """The parts up to the end of an alternative with each choice made, and what ended it."""
    chosen: list[str] = []
    for part in parts:
        if part in "|)]":
            return chosen, part
        if part not in "([":
            chosen.append(part)
            continue
        alternatives, ending = [], "|"
        while ending == "|":
            alternative, ending = _sequence(parts, chance)
            alternatives.append(alternative)
        if part == "(" or chance.random() < 0.5:
            chosen += chance.choice(alternatives)
    return chosen, ""


def _slots(own: Table, shared: Table) -> Table:
    def resolve(name: str, kind: Table) -> Table:
        like = kind.get("like")
        if not like:
            return kind
        return resolve(like, own[like] if like in own and like != name else shared[like]) | kind

    return shared | {name: resolve(name, kind) for name, kind in own.items()}


def _listed(one_or_more: Any) -> list[Any]:
    return one_or_more if isinstance(one_or_more, list) else [one_or_more]


def recipes() -> list[Recipe]:
    shared = _slots(tomllib.loads((INDEX / "slots.toml").read_text()), {})
    files = [tomllib.loads(path.read_text()) for path in sorted(INDEX.glob("recipes/*.toml"))]
    scopes = [(file, _slots(file.get("slot", {}), shared)) for file in files]
    families = {name: (family, slots) for file, slots in scopes for name, family in file.get("family", {}).items()}

    def read(source: Table, slots: Table) -> Recipe:
        template = " ".join(it if isinstance(it, str) else it["run"] for it in _listed(source.get("command", [])))
        included = re.findall(r"\{@([\w-]+)\}", template)
        owners = [
            (source, slots),
            *(families[name] for name in dict.fromkeys([*included, *source.get("uses", []), "any"])),
        ]
        modifiers = [
            Phrasings(_listed(it["say"]), scope, frozenset(it.get("add", [])))
            for owner, scope in owners
            for it in owner.get("modifiers", [])
        ]
        template += "".join(f" {families[name][0].get('template', '')}" for name in included)
        return Recipe(source, Phrasings(source["say"], slots), modifiers, template)

    return [read(source, slots) for file, slots in scopes for source in file.get("recipe", [])]
