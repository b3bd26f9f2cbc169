"""Give `sayso agent` each task of a batch, with a real llama-server and everything granted, inside the sandbox.

A task has a `kind`, a `prompt`, a `setup` script for its empty folder, and a `check` script, which finds the agent's
answer in ~/answer. The sandbox's user must be able to read the three files.
"""

import argparse
import json
import re
import statistics
from pathlib import Path
from shlex import quote

import sandbox

TASK_SECONDS = 240
TASK = """
echo; echo {title}; cd "$(mktemp -d)"; rm -rf ~/.local/share/sayso/agent; bash -c {setup}; SECONDS=0
echo {prompt} | timeout {seconds} sayso agent --oneshot --allow all | tee ~/answer
bash -c {check} &>/dev/null && echo "@@ right $SECONDS" || echo "@@ wrong $SECONDS"
"""


def script(tasks: list[dict[str, str]]) -> str:
    """Return one script for all `tasks`, so that they share a server."""
    parts = [
        TASK.format(
            title=quote(f"== {task['prompt']}"),
            seconds=TASK_SECONDS,
            **{name: quote(task[name]) for name in ("prompt", "setup", "check")},
        )
        for task in tasks
    ]
    return "\n".join(["sayso agent server start /opt/model/* || exit", *parts, "sayso agent server stop"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", type=Path)
    for option in ("--sayso", "--llama-server", "--model"):
        parser.add_argument(option, type=Path, required=True)
    arguments = parser.parse_args()
    tasks = [json.loads(line) for line in arguments.batch.read_text().splitlines()]
    files = {
        "/opt/bin/sayso": arguments.sayso,
        "/opt/bin/llama-server": arguments.llama_server,
        f"/opt/model/{arguments.model.name}": arguments.model,
    }
    output = sandbox.run_long(script(tasks), files, TASK_SECONDS * (len(tasks) + 1))
    print(output)
    results = list(zip(tasks, re.findall(r"@@ (right|wrong) (\d+)$", output, re.MULTILINE), strict=True))
    for kind in dict.fromkeys(task["kind"] for task in tasks):
        own = [result for task, result in results if task["kind"] == kind]
        right, median = sum(verdict == "right" for verdict, _ in own), statistics.median(int(time) for _, time in own)
        print(f"{kind}: {right} of {len(own)} right, in a median of {median:.0f} s")


if __name__ == "__main__":
    main()
