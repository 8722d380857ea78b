"""The check's findings, as one Markdown file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tools import Json


@dataclass
class Step:
    name: str
    state: str = "passed"  # or "FAILED", or "left out"
    seconds: float = 0
    remark: str = ""


@dataclass
class Report:
    path: Path
    title: str
    steps: list[Step] = field(default_factory=list)
    findings: list[Json] = field(default_factory=list)  # the doctor's
    comparisons: list[tuple[Json, Json]] = field(default_factory=list)  # a result, and PyTorch's answer
    results: list[Json] = field(default_factory=list)

    def write(self) -> None:
        failed = [step for step in self.steps if step.state == "FAILED"]
        sections = [
            f"# {self.title}",
            table(("step", "state", "seconds", "remark"), map(step_row, self.steps)),
            *(f"## Failed: {step.name}\n\n```\n{step.remark}\n```" for step in failed),
            "## Beside PyTorch's own timing\n\nA ratio under 1 means that gatehouse's time is the shorter. "
            "Short kernels are bound by their launch, which costs more from Python.",
            table(("case", "metric", "gatehouse", "PyTorch", "ratio"), (compare(*pair) for pair in self.comparisons)),
            "## The machine",
            table(("subject", "state", "detail"), ((f["subject"], f["state"], f["detail"]) for f in self.findings)),
            "## Every result",
            table(("case", "figures"), figures_by_case(self.results)),
        ]
        self.path.write_text("\n\n".join(sections) + "\n")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.replace("|", "/").split()) for cell in line) + " |" for line in lines
    )


def step_row(step: Step) -> tuple[str, ...]:
    return step.name, step.state, f"{step.seconds:.0f}", "see below" if step.state == "FAILED" else step.remark


def case_of(result: Json) -> str:
    params = (f"{name}={value}" for name, value in result.get("params", {}).items() if name != "rev")
    return " ".join([result["benchmark"], *params])


def compare(result: Json, answer: Json) -> tuple[str, ...]:
    ours, theirs = result["value"], answer["seconds"]
    return case_of(result), result["metric"], f"{ours * 1e6:.1f} µs", f"{theirs * 1e6:.1f} µs", f"{ours / theirs:.2f}"


def figures_by_case(results: list[Json]) -> list[tuple[str, str]]:
    cases: dict[str, list[str]] = {}
    for result in results:
        figure = result["outcome"] if result["value"] is None else f"{result['value']:.4g} {result['unit']}"
        cases.setdefault(case_of(result), []).append(f"{result['metric']} {figure}")
    return [(case, ", ".join(figures)) for case, figures in cases.items()]
