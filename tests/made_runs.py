"""Runs for tests, written as a producer would write them."""

import json
from datetime import datetime, timedelta

import swarmeval as se


def run(number=0, day=0, kind="pr_review", status="done", **fields):
    """A run's JSON. Each of `fields` goes to the block that has it."""
    started = datetime(2026, 8, 1) + timedelta(days=day, seconds=number)
    blocks = {
        "quality": dict.fromkeys(["q", "weight_coverage", "partial", "abstained", "components"]),
        "cost": {"usd": 1.0, "source": "spans", "cost_partial": False, "minutes": 2.0},
        "timings": dict.fromkeys(["steps", "time_to_first_result_s"]),
        "risk": dict.fromkeys(["incidents", "safety_multiplier"]),
    }
    name = f"run-{started:%Y%m%d-%H%M%S}-{number:06x}"
    made = {"schema": 1, "run": name, "task_kind": kind, "status": status, **blocks}
    for field, value in fields.items():
        holders = (block for block in blocks.values() if field in block)
        top = field in ("schema", "run", "catq", "tus")
        next(holders, made if top else made["cost"])[field] = value
    return made


def incidents(**counts):
    return dict.fromkeys(["catastrophic", "severe", "moderate", "minor"], 0) | counts


def write_folders(root, runs):
    for made in runs:
        (root / made["run"]).mkdir(parents=True)
        (root / made["run"] / "metrics.json").write_text(json.dumps(made, indent=2))
    return root


def write_lines(path, runs):
    path.write_text("".join(json.dumps(made) + "\n" for made in runs))
    return path


def table(folder, runs):
    return se.load_runs(write_lines(folder / "runs.jsonl", runs))
