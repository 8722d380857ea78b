"""Started by the agent with "start", and by torchrun with "rank"."""

import json
import sys
from pathlib import Path

from gatehouse_worker import launcher, rank
from gatehouse_worker.assignment import Assignment

if __name__ == "__main__":
    folder = Path(__file__).parent
    assignment = Assignment.parse(json.loads((folder / "assignment.json").read_text(encoding="utf-8")))
    if assignment.torchrun and sys.argv.pop() == "start":
        launcher.launch(assignment, folder)
    else:
        del sys.argv[1:]  # a team's module may parse its arguments on import
        rank.work(assignment, folder)
