"""Training samples: requests as the encoder sees them, with their recipe and the role of each word."""

import json
import random
import re
import subprocess
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import grammar
from drafts import Drafts, Label, pairs
from grammar import Recipe, Text

HERE = Path(__file__).parent
# The order of `Roles` in src/model/encoder/heads.rs.
WORDING, VALUE, CONDITION = range(3)
UNLABELLED = -100
GENERIC_FILES = ["x.txt", "x.log", "x.md", "x.conf", "x.py", "x.sh"]
SPOKEN_PER_RECIPE = 12
SPOKEN_PER_MODIFIER = 4


@dataclass(frozen=True)
class Word:
    text: str
    concept: int | None
    """None for filler and for masked values."""
    role: int


@dataclass(frozen=True)
class Sample:
    words: tuple[Word, ...]
    recipe: int
    """One past the last recipe stands for "none of these"."""
    is_meant: bool = True
    """Otherwise the recipe fails the request, and only the roles are to be learned."""


def is_held_out(recipe_id: str, position: int) -> bool:
    """One paraphrase of every second recipe is kept for benches/paraphrases.rs, which has the same rule."""
    return zlib.crc32(recipe_id.encode()) % 16 == position


def _paraphrases() -> Iterator[tuple[str, str, list[str]]]:
    for path in sorted(HERE.glob("paraphrases/*.tsv")):
        for line in path.read_text().splitlines():
            recipe_id, command, *requests = line.split("\t")
            yield recipe_id, command, requests


def _with_values(request: str, command: str, recipe: Recipe) -> Text:
    """The words that reach the command, and are not the recipe's own, are values."""
    own = set(re.findall(r"\w+", " ".join([recipe.template, *recipe.source["say"]]).lower()))
    given = set(re.findall(r"(?<![\w-])\w+", command.lower())) - own
    return Text(request, tuple(it.span() for it in re.finditer(r"\w\w+", request) if it[0].lower() in given))


def _is_modified(command: str, recipe: Recipe) -> bool:
    options = [word.split("=")[0] for word in command.split() if word.startswith(("-", ">"))]
    defaults = re.findall(r"\{\+\w+=([^{}']+)\}", recipe.template)
    return (
        any(it not in recipe.template for it in options)
        or any(it not in command for it in defaults)
        or command.count("|") > recipe.template.count(" | ")
    )


def _read(texts: list[tuple[Text, int]], reader: Path) -> list[tuple[Word, ...]]:
    """Has sayso's own reader mask each text. Its words that are no value get the role beside it."""
    lines = "".join(f"{text.text}\n" for text, _ in texts)
    output = subprocess.run([reader], input=lines, text=True, stdout=subprocess.PIPE, check=True).stdout

    def word(masked: str, start: int, concept: int | None, text: Text, role: int) -> Word:
        is_value = any(first <= start < end for first, end in text.values)
        return Word(masked, concept, UNLABELLED if concept is None else VALUE if is_value else role)

    return [
        tuple(word(masked, start, concept, text, role) for masked, start, concept in json.loads(line))
        for line, (text, role) in zip(output.splitlines(), texts, strict=True)
    ]


class Corpus:
    def __init__(self, reader: Path, drafter: Path, chance: random.Random) -> None:
        self.chance = chance
        self.recipes = grammar.recipes()
        self.ids: list[str] = [recipe.source["id"] for recipe in self.recipes]
        self.numbers = {recipe_id: number for number, recipe_id in enumerate(self.ids)}
        written, held_out = self._written()
        unclear = [it.request for it in written if self._text(it)[1] == UNLABELLED]
        drafts = Drafts(drafter, unclear + [request for request, _ in pairs()])
        written += drafts.labels(pairs(), written, " ".join(recipe.template for recipe in self.recipes))
        values = (it.request[first:end] for it in written for first, end in self._text(it)[0].values)
        self.names = sorted({value.lower() for value in values if value.isalpha()})
        # A recipe that takes many modifiers answers many kinds of request.
        spoken = [
            (recipe.phrasings.speak(chance, self.names), WORDING, number)
            for number, recipe in enumerate(self.recipes)
            for _ in range(SPOKEN_PER_RECIPE + min(len(recipe.modifiers) // 3, 2 * SPOKEN_PER_RECIPE))
        ]

        def samples(labelled: list[tuple[Text, int, int]]) -> list[Sample]:
            read = _read([(text, role) for text, role, _ in labelled], reader)
            return [Sample(words, number) for words, (_, _, number) in zip(read, labelled, strict=True) if words]

        unrelated = (HERE / "unrelated.txt").read_text().splitlines()
        self.written = self._samples([it for it in written if it.is_right], reader, drafts)
        self.written += samples([(Text(line), CONDITION, len(self.ids)) for line in unrelated])
        # A draft can differ from a pair's command and still be right, so these labels are used sparingly.
        self.failed = self._samples([it for it in written if not it.is_right], reader, drafts)[::2]
        self.spoken, self.held_out = samples(spoken), self._samples(held_out, reader, drafts)
        needed = [
            (at, it) for at, sample in enumerate(self.spoken) for it in self.recipes[sample.recipe].needed(chance)
        ]
        texts = [(it.speak(chance, self.names), CONDITION) for _, it in needed]
        for (at, _), words in zip(needed, _read(texts, reader), strict=True):
            self.spoken[at] = replace(self.spoken[at], words=self.spoken[at].words + words)
        modifiers = {id(it.say): it for recipe in self.recipes for it in recipe.modifiers}
        texts = [(it.speak(chance, self.names), CONDITION) for it in modifiers.values() for _ in range(4)]
        self.conditions = [words for words in _read(texts, reader) if words]
        own = [
            (chance.choice(recipe.modifiers).speak(chance, self.names), CONDITION, number)
            for number, recipe in enumerate(self.recipes)
            for _ in range(min(SPOKEN_PER_MODIFIER * len(recipe.modifiers), 24))
        ]
        self.own_conditions: dict[int, list[tuple[Word, ...]]] = {}
        for sample in samples(own):
            self.own_conditions.setdefault(sample.recipe, []).append(sample.words)
        self.concepts: list[Counter[int | None]] = [Counter() for _ in range(len(self.ids) + 1)]
        for sample in self.written + self.spoken:
            self.concepts[sample.recipe].update({it.concept for it in sample.words if it.role in (WORDING, UNLABELLED)})

    def _written(self) -> tuple[list[Label], list[Label]]:
        """The examples and paraphrases to train on, and the paraphrases that are held out."""
        written = [
            Label(example["say"], example["want"], recipe.source["id"])
            for recipe in self.recipes
            for example in recipe.source.get("examples", [])
        ]
        held_out: list[Label] = []
        for recipe_id, command, requests in _paraphrases():
            for position, request in enumerate(requests if recipe_id in self.numbers else []):
                into = held_out if is_held_out(recipe_id, position) else written
                into.append(Label(request, command, recipe_id))
        return written, held_out

    def _text(self, label: Label) -> tuple[Text, int]:
        """The request with its values, and the role of its other words."""
        recipe = self.recipes[self.numbers[label.recipe_id]]
        # With a modifier in play, nothing tells its words from the recipe's.
        role = WORDING if label.is_right and not _is_modified(label.command, recipe) else UNLABELLED
        return _with_values(label.request, label.command, recipe), role

    def _samples(self, labels: list[Label], reader: Path, drafts: Drafts) -> list[Sample]:
        def sample(label: Label, words: tuple[Word, ...]) -> Sample:
            left_out, role = drafts.left_out(label), WORDING if label.is_right else CONDITION
            is_open = (it.role == UNLABELLED and it.concept is not None and it.text in left_out for it in words)
            words = tuple(replace(it, role=role) if takes else it for it, takes in zip(words, is_open, strict=True))
            return Sample(words, self.numbers[label.recipe_id], label.is_right)

        read = _read([self._text(label) for label in labels], reader)
        return [sample(label, words) for label, words in zip(labels, read, strict=True) if words]

    def epoch(self) -> list[Sample]:
        """Every written request and some spoken ones, each changed in ways that keep its recipe."""
        spoken = self.chance.sample(self.spoken, len(self.spoken) // 4)
        return [self._extend(self._vary(sample)) for sample in self.written + spoken] + self.failed

    def _vary(self, sample: Sample) -> Sample:
        def vary(word: Word) -> Word:
            if word.role == VALUE and self.chance.random() < 0.6:
                return replace(word, text=self.chance.choice(self.names))
            if word.text in GENERIC_FILES and self.chance.random() < 0.5:
                return replace(word, text=self.chance.choice(GENERIC_FILES))
            return word

        return replace(sample, words=tuple(map(vary, sample.words)))

    def _extend(self, sample: Sample) -> Sample:
        """Adds conditions: the recipe's own, and others' that it must notice it has no place for."""
        words = sample.words
        own = self.own_conditions.get(sample.recipe, [])
        count = self.chance.choices([0, 1, 2], [5, 4, 2] if len(own) > 8 else [7, 3, 0])[0]
        for _ in range(count):
            added = self.chance.choice(own if len(own) > 8 and self.chance.random() < 0.6 else self.conditions)
            place = self.chance.randrange(1, len(words) + 1) if len(added) < 3 else len(words)
            words = words[:place] + self._as_condition(added, sample.recipe) + words[place:]
        if self.chance.random() < 0.08:
            step: tuple[Word, ...] = (Word(self.chance.choice(["and", "then", "and then", ","]), None, UNLABELLED),)
            step += self.chance.choice(self.written).words
            words += self._as_condition(step, sample.recipe)
        return replace(sample, words=words)

    def _as_condition(self, words: tuple[Word, ...], recipe: int) -> tuple[Word, ...]:
        def role(word: Word) -> int:
            if word.role in (VALUE, UNLABELLED):
                return word.role
            return UNLABELLED if self.concepts[recipe][word.concept] else CONDITION

        return tuple(replace(word, role=role(word)) for word in words)

    def roles_against(self, sample: Sample, rival: int) -> list[int]:
        """The words' roles, were the request taken for `rival`: what tells the two apart is then a condition."""

        def role(word: Word) -> int:
            if not sample.is_meant:
                return UNLABELLED
            if word.role != WORDING or self.concepts[rival][word.concept]:
                return word.role
            return CONDITION if self.concepts[sample.recipe][word.concept] > 1 else UNLABELLED

        return [role(word) for word in sample.words]
