"""Runs gatehouse's CUDA, NCCL and NVML paths beside PyTorch's own timing, and writes one report.

Run it with the Python that has PyTorch. Without a GPU it takes the same steps on
the CPU, and says which it left out. It exits 1 if a step failed.
"""

import argparse
import json
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from report import Report, Step
from steps import Steps
from tools import HERE, Failed, LeftOut, Tools

# In a process of its own, so that this one holds no memory on a GPU.
LIST_GPUS = """
import json, torch
cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
print(json.dumps([[card.name, str(card.uuid).removeprefix("GPU-")] for card in cards]))
"""


def take(name: str, action: Callable[[], str]) -> Step:
    step, start = Step(name), time.monotonic()
    try:
        step.remark = action()
    except LeftOut as reason:
        step.state, step.remark = "left out", str(reason)
    except Failed as reason:
        step.state, step.remark = "FAILED", str(reason)
    except Exception:  # time on a GPU is scarce, so the other steps go on
        step.state, step.remark = "FAILED", traceback.format_exc()
    step.seconds = time.monotonic() - start
    return step


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("gpu-check.md"), help="the report (default: %(default)s)")
    parser.add_argument("--minutes", type=float, default=9, help="the time limit (default: %(default)s)")
    parser.add_argument("--only", action="append", metavar="STEP", help="take just this step; may be repeated")
    options = parser.parse_args()
    os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")  # every rank is on this host
    os.environ.setdefault("NCCL_DEBUG", "WARN")

    with tempfile.TemporaryDirectory(prefix="gpu-check-") as folder:
        os.environ["GATEHOUSE_DB"] = f"{folder}/results.duckdb"
        tools = Tools(Path(folder), time.monotonic() + 60 * options.minutes)
        try:
            version = tools.run(str(HERE / "gatehouse"), "--version").strip()
            gpus = [
                (name, uuid) for name, uuid in json.loads(tools.run(sys.executable, "-c", LIST_GPUS).splitlines()[-1])
            ]
        except (Failed, OSError) as reason:
            sys.exit(f"gpu-check: cannot start; unpack the whole archive, and use a Python that has PyTorch: {reason}")
        hardware = f"{len(gpus)} x {gpus[0][0]}" if gpus else "the CPU alone: no CUDA, NCCL or NVML path ran"
        report = Report(options.out, f"GPU check of {version} on {hardware}")
        steps = Steps(tools, report, gpus).in_order()
        if unknown := set(options.only or []) - dict(steps).keys():
            parser.error(f"there is no step {unknown.pop()!r}: use any of {', '.join(dict(steps))}")
        print(report.title, flush=True)
        for name, action in steps:
            if not options.only or name in ["doctor", *options.only]:
                step = take(name, action)
                print(f"{step.state:8} {step.seconds:4.0f} s  {name}: {step.remark}", flush=True)
                report.steps.append(step)
                report.write()  # after each step, in case this process is cut off
    print(f"The report is {options.out}.")
    return int(any(step.state == "FAILED" for step in report.steps))


if __name__ == "__main__":
    sys.exit(main())
