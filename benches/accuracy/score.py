"""Score sayso on a batch of requests, judging each command by its effect.

    score.py BATCH.jsonl --sayso PATH [--failures] [--no-model]
    score.py BATCH.jsonl --self-test

Needs Linux, bubblewrap, git, jq and the GNU tools. It runs several times faster with TMPDIR on a tmpfs.
Tasks are model-labelled. A batch holds one JSON object a line:

    id, kind     a unique name, and the row of the report that the task counts in
    request      what the user types, in the project folder of fixture.sh
    reference    one right command
    command      regexes that the command must hold. Such a task is never run: use it for docker, the network, ...
    not_command  regexes that the command must not hold, such as a ruled-out program
    output       regexes that standard output must hold
    not_output   regexes that standard output must not hold
    same         how standard output must agree with that of the reference:
                   files   it names the same files of the fixture
                   lines   the same lines in any order; punctuation, word order and grep's prefixes do not count
                   order   as `lines`, and in the same order
                   exact   the same text, but for white space at the end
                   number  the same number, alone on one line or in a closing total
    ignore       a regex for lines that `same` skips, such as an optional header
    setup        shell code run first; `spawn NAME...` and `listen PORT` leave processes behind
    verify       shell code run afterwards in the same shell, which must succeed

Only the first four are required. In regexes, ^ and $ match at each line. Unless a task has `command` or `verify`,
the command must also leave the same files as the reference: names, modes, contents and the state of git, but not times.
"""

import argparse
import functools
import json
import math
import os
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import sandbox

ASK_TIMEOUT_S = 120
GREP_PREFIX = re.compile(r"^(?:[\w./ -]+\.[a-z]+[:-](?!//))?(?:\d+:|\d{1,3}-)?")
WORD = re.compile(r"\w+(?:[.@-]\w+)*")
NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Task:
    id: str
    kind: str
    request: str
    reference: str
    command: Sequence[str] = ()
    not_command: Sequence[str] = ()
    output: Sequence[str] = ()
    not_output: Sequence[str] = ()
    same: str = ""
    ignore: str = ""
    setup: str = ""
    verify: str = ""


@dataclass(frozen=True)
class Answer:
    command: str | None
    source: str
    sure: bool
    seconds: float


@dataclass(frozen=True)
class Result:
    task: Task
    answer: Answer
    fault: str | None


class Judge:
    """Decides whether a command does what a task asks."""

    def __init__(self, tree: Path) -> None:
        self._run = functools.cache(functools.partial(sandbox.run, tree))
        names = {
            path.name
            for path in tree.rglob("*")
            if path.is_file() and not path.is_symlink() and ".git/" not in str(path) and path.parent != tree / "opt/bin"
        }
        choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        self._file_name = re.compile(rf"(?<![\w.-])(?:{choices})(?![\w./-])")

    def fault(self, task: Task, command: str) -> str | None:
        """Return why the command is wrong, or None if it is right."""
        fault = _regex_fault("command", command, task.command, task.not_command)
        if fault or task.command:
            return fault
        got = self._run(command, task.setup, task.verify)
        fault = self._effect_fault(task, got)
        if fault and got.errors.strip():
            return f"{fault} (it said: {got.errors.strip().splitlines()[0]})"
        return fault

    def _effect_fault(self, task: Task, got: sandbox.Outcome) -> str | None:
        if got.timed_out:
            return "timed out"
        if not got.verified:
            return f"failed the check `{task.verify}`"
        if fault := _regex_fault("output", got.output, task.output, task.not_output):
            return fault
        want = self._run(task.reference, task.setup, task.verify)
        if not task.verify and (paths := sorted({path for path, _ in got.files.items() ^ want.files.items()})):
            return f"{len(paths)} files differ from the reference's: {', '.join(paths[:4])}"
        if task.same and not self._agree(task, got.output, want.output):
            return f"output differs in {task.same}: got {got.output[:150]!r}, want {want.output[:150]!r}"
        return None

    def _agree(self, task: Task, got_text: str, want_text: str) -> bool:
        got, want = _lines(got_text, task.ignore), _lines(want_text, task.ignore)
        match task.same:
            case "files":
                return self._names(got) == self._names(want)
            case "lines":
                return sorted(map(_words, got)) == sorted(map(_words, want))
            case "order":
                return list(map(_words, got)) == list(map(_words, want))
            case "exact":
                return got_text.rstrip() == want_text.rstrip()
            case "number":
                return _holds_number(got, float(NUMBER.findall(want[-1])[0]))
        raise ValueError(f"{task.id}: unknown value of `same`: {task.same}")

    def _names(self, lines: list[str]) -> set[str]:
        return {name for line in lines for name in self._file_name.findall(line.partition(" -> ")[0])}


def _regex_fault(subject: str, text: str, required: Sequence[str], forbidden: Sequence[str]) -> str | None:
    for pattern in required:
        if not re.search(pattern, text, re.MULTILINE):
            return f"{subject} lacks /{pattern}/"
    for pattern in forbidden:
        if re.search(pattern, text, re.MULTILINE):
            return f"{subject} holds /{pattern}/"
    return None


def _lines(text: str, ignore: str) -> list[str]:
    return [line for line in text.splitlines() if WORD.search(line) and not (ignore and re.search(ignore, line))]


def _words(line: str) -> list[str]:
    return sorted(WORD.findall(GREP_PREFIX.sub("", line)) or WORD.findall(line))


def _holds_number(lines: list[str], want: float) -> bool:
    if not lines or (len(lines) > 1 and "total" not in lines[-1].lower()):
        return False
    tolerance = 0 if want.is_integer() else 0.051
    return any(math.isclose(float(number), want, abs_tol=tolerance) for number in NUMBER.findall(lines[-1]))


def load(batch: Path) -> list[Task]:
    return [Task(**json.loads(line)) for line in batch.read_text().splitlines() if line.strip()]


def ask(sayso: Path, request: str, project: Path, no_model: bool) -> Answer:
    """Ask for one command. A crash, a hang or a reply that is not JSON counts as no answer, from the source `error`."""
    argv = [str(sayso), "ask", "--json", "--shell", "bash", *(["--no-model"] if no_model else []), "--", request]
    start = time.perf_counter()
    try:
        done = subprocess.run(
            argv,
            check=False,
            cwd=project,
            env=os.environ | {"PWD": str(project)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=ASK_TIMEOUT_S,
        )
        reply = json.loads(done.stdout)
    except (subprocess.TimeoutExpired, ValueError):
        return Answer(None, "error", False, time.perf_counter() - start)
    seconds = time.perf_counter() - start
    sure = bool(reply["command"]) and not reply.get("unverified") and not reply.get("blanks")
    return Answer(reply["command"], reply.get("source") or "none", sure, seconds)


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def print_report(results: list[Result]) -> None:
    sources = sorted({result.answer.source for result in results})
    groups = {kind: [r for r in results if r.task.kind == kind] for kind in Counter(r.task.kind for r in results)}
    groups |= {f"by {source}": [r for r in results if r.answer.source == source] for source in sources}
    rows = [["kind", "tasks", "right", "sure", "sure right", "sure wrong", "median ms"]]
    for kind, group in [*groups.items(), ("overall", results)]:
        sure = [result for result in group if result.answer.sure]
        rows.append(
            [
                kind,
                str(len(group)),
                _share(sum(result.fault is None for result in group), len(group)),
                _share(len(sure), len(group)),
                _share(sum(result.fault is None for result in sure), len(sure)),
                _share(sum(result.fault is not None for result in sure), len(group)),
                f"{statistics.median(result.answer.seconds for result in group) * 1000:.1f}",
            ]
        )
    for first, *rest in rows:
        print(f"{first:<11}" + "".join(f"{cell:>11}" for cell in rest))


def print_failure(result: Result) -> None:
    print(f"{result.task.id} ({result.task.kind}, {'sure' if result.answer.sure else 'not sure'})")
    print(f"  request    {result.task.request}")
    print(f"  answer     {result.answer.command or '-'}")
    print(f"  reference  {result.task.reference}")
    print(f"  reason     {result.fault}\n")


def score(tasks: list[Task], tree: Path, sayso: Path, no_model: bool) -> list[Result]:
    # All asking comes first, so that the sandbox does not disturb the times.
    answers = [ask(sayso, task.request, tree / sandbox.PROJECT, no_model) for task in tasks]
    judge = Judge(tree)
    return [
        Result(task, answer, judge.fault(task, answer.command) if answer.command else "no answer")
        for task, answer in zip(tasks, answers, strict=True)
    ]


def self_test(tasks: list[Task], tree: Path) -> bool:
    """Check that each reference passes its own task, and that doing nothing fails it."""
    judge = Judge(tree)
    sound = 0
    for task in tasks:
        if fault := judge.fault(task, task.reference):
            print(f"{task.id}: the reference fails: {fault}")
        elif judge.fault(task, "true") is None:
            print(f"{task.id}: `true` passes")
        else:
            sound += 1
    print(f"{sound} of {len(tasks)} tasks are sound")
    return sound == len(tasks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("batch", type=Path)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--sayso", type=Path, metavar="PATH", help="the binary to score")
    mode.add_argument("--self-test", action="store_true", help="check the batch itself")
    parser.add_argument("--failures", action="store_true", help="show each wrong answer")
    parser.add_argument("--no-model", action="store_true", help="pass --no-model to sayso")
    args = parser.parse_args()
    if args.sayso and not args.sayso.is_file():
        parser.error(f"no such file: {args.sayso}")
    try:
        tasks = load(args.batch)
    except (OSError, TypeError, ValueError) as error:
        parser.error(f"cannot read {args.batch}: {error}")
    if not tasks:
        parser.error(f"no tasks in {args.batch}")

    with sandbox.fixture() as tree:
        if args.self_test:
            return 0 if self_test(tasks, tree) else 1
        results = score(tasks, tree, args.sayso.absolute(), args.no_model)
    for result in results:
        if args.failures and result.fault:
            print_failure(result)
    print_report(results)
    return 0


if __name__ == "__main__":
    sys.exit(main())
