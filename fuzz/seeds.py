"""Writes each fuzz target's first inputs into fuzz/corpus, mostly from the project's own requests and recipes."""

import json
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def write(target: str, seeds: Iterable[str]) -> None:
    folder = ROOT / "fuzz/corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_text(seed, encoding="utf-8")


def keys(*events: str) -> str:
    return "".join(f"key={event} trigger=#_ ".replace(" ", "\0").replace("_", " ") + "\0" for event in events)


def recipes() -> Iterable[str]:
    for file in sorted(ROOT.glob("index/recipes/*.toml")):
        head, *rest = file.read_text(encoding="utf-8").split("[[recipe]]")
        yield from (f"{head}[[recipe]]{recipe}" for recipe in rest[::12] if len(head + recipe) < 3000)


lines = (ROOT / "benches/accuracy/requests-1.jsonl").read_text(encoding="utf-8").splitlines()
cases = [json.loads(line) for line in lines]
for target in ("reader", "request"):
    write(target, (case["request"] for case in cases))
write("recipes", recipes())

checked = {"command": "rm {{a}}", "risk": "none", "warnings": [], "unverified": [], "notes": [], "blanks": ["{{a}}"]}
items = [[{"Line": "ls"}, "a"], [{"Request": "pwd"}, "b"], [{"Command": [checked, None]}, "c"]]
menu = {"items": items, "at": 1, "is_guessing": False}
states: list[dict[str, object]] = [
    {"menu": menu},
    {"blanks": [{"text": "ls", "leads": [""]}]},
    {"withheld": [checked, "ls"]},
]
write(
    "message",
    [
        *(f"line={case['request']}\0" + keys("ask", "ask cursor=3", "enter typed=x") for case in cases[::8]),
        *(f"line={case['reference']} # only 5\0" + keys("ask width=30") for case in cases[1::16]),
        *(f"failed={case['reference']}\0" + keys("ask shell=zsh") for case in cases[2::16]),
        *(f"line=ls\0state={json.dumps({'line': 'ls', **it})}\0" + keys("ask", "enter line=yes") for it in states),
        keys("hint line=#_disk_sp", "tab", "tab"),
        keys("ask line=extract_the_tarball", "ask cursor=8", "enter"),
        keys("ask line=add_a_proxy", "ask"),
    ],
)

nodes = [{"tag": "<||jot||>", "type": "vocab", "required": False}, {"tag": ["<||to||>"], "type": "file"}]
tools = [{"name": "run_in_terminal", "arguments": {"command": "tee '<||to||>' ${file}"}}]
dataset = [{"intent": "note", "input": ["scribble notes"], "structure": [nodes], "tools": tools, "context": []}]
write("ndf", ["\n".join(map(json.dumps, [{"<||file||>": r"\w+\.\w{2,4}"}, {"<||jot||>": ["jot down"]}, dataset]))])
