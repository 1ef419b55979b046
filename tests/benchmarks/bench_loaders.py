"""Loading attempts: one long table, Inspect logs, and shapes that the code was not tuned to."""

import json

import numpy as np
import pandas as pd
from harness import case

import swarmeval as se


def attempts(systems, tasks, repeats):
    rng = np.random.default_rng(0)
    names = [f"system-{n}" for n in range(systems)], [f"task-{n}" for n in range(tasks)]
    index = pd.MultiIndex.from_product(
        [*names, range(repeats)], names=["system", "task_id", "repeat"]
    )
    columns = {
        "passed": rng.integers(0, 2, len(index)),
        "cost_usd": rng.random(len(index)).round(6),
        "input_tokens": rng.integers(1, 9_000, len(index)),
        "output_tokens": rng.integers(1, 900, len(index)),
        "time_s": (60 * rng.random(len(index))).round(2),
    }
    return pd.DataFrame(columns, index).reset_index()


@case("`load_attempts`, 1,000,000 CSV rows", beside="`read_csv`, keeping names as text", target=1)
def _(folder):
    attempts(5, 50_000, 4).to_csv(path := folder / "long.csv", index=False)
    names = {"dtype": {"system": "str", "task_id": "str"}, "keep_default_na": False}
    return lambda: se.load_attempts(path), lambda: pd.read_csv(path, na_values=[""], **names)


@case(
    "`load_attempts`, 200,000 rows with decimal commas",
    beside="`read_csv`",
    target=1 / 1.5,
    rounds=15,
)
def _(folder):
    table = attempts(5, 10_000, 4)
    table[["cost_usd", "time_s"]] = np.random.default_rng(1).random((len(table), 2))
    table.to_csv(path := folder / "commas.csv", sep=";", decimal=",", index=False)
    return lambda: se.load_attempts(path), lambda: pd.read_csv(path, sep=";", decimal=",")


@case("`load_attempts`, the same as a German Excel saves it", beside="`read_csv`", rounds=15)
def _(folder):
    table = attempts(5, 10_000, 4).rename(columns={"cost_usd": "Kosten"})
    table[["Kosten", "time_s"]] = np.random.default_rng(1).random((len(table), 2))
    table["passed"] = table["passed"].map({1: "WAHR", 0: "FALSCH"})
    table["system"] += " (groß)"
    form, path = {"sep": ";", "decimal": ","}, folder / "excel.csv"
    table.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n", **form)
    columns = {"Kosten": "cost_usd"}
    return lambda: se.load_attempts(path, columns=columns), lambda: pd.read_csv(path, **form)


@case("`load_attempts`, a workbook of 30,000 rows", beside="`read_excel` with openpyxl", target=4)
def _(folder):
    attempts(5, 1_500, 4).to_excel(path := folder / "book.xlsx", index=False)
    return lambda: se.load_attempts(path), lambda: pd.read_excel(path, engine="openpyxl")


def files_of_one_task(folder, in_path_only=(), name="{task_id}"):
    """Write 5,000 files, and return a plain loop that reads them."""
    for n, row in enumerate(attempts(5, 1_000, 1).drop(columns="repeat").to_dict("records")):
        path = folder / row["system"] / f"{name.format(n=n, **row)}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({k: v for k, v in row.items() if k not in in_path_only}))

    def theirs():
        rows = []
        for path in folder.rglob("*.json"):
            with path.open() as file:
                rows.append(json.load(file))

    return theirs


@case("`load_attempts`, 5,000 JSON files of one task", beside="`json.load`", target=1 / 4)
def _(folder):
    return lambda: se.load_attempts(folder), files_of_one_task(folder)


@case("`load_attempts`, 5,000 JSON files by a path template", beside="`json.load`", target=1 / 4)
def _(folder):
    template = folder / "{system}" / "{task_id}.json"
    return lambda: se.load_attempts(template), files_of_one_task(folder, ["system", "task_id"])


@case("`load_attempts`, 5,000 JSON files named by time", beside="`json.load`", target=1 / 4)
def _(folder):
    name = "{task_id}_20260101-{n:06}"
    return lambda: se.load_attempts(folder), files_of_one_task(folder, name=name)


@case("`load_attempts`, 200,000 JSON Lines", beside="`pandas.read_json`")
def _(folder):
    attempts(5, 10_000, 4).to_json(path := folder / "long.jsonl", orient="records", lines=True)
    return lambda: se.load_attempts(path), lambda: pd.read_json(path, lines=True)


@case("`load_attempts`, 1,000 CSV files of 50 rows", beside="`read_csv`, `concat`")
def _(folder):
    for (system, repeat), rows in attempts(100, 50, 10).groupby(["system", "repeat"]):
        rows.to_csv(folder / f"{system}-{repeat}.csv", index=False)
    return lambda: se.load_attempts(folder), lambda: pd.concat(map(pd.read_csv, folder.iterdir()))


@case("`load_attempts`, 100 systems wide, 5,000 tasks", beside="`read_csv`, `melt`")
def _(folder):
    wide = attempts(100, 5_000, 1).pivot(index="task_id", columns="system", values="passed")
    wide.to_csv(path := folder / "wide.csv")
    return lambda: se.load_attempts(path, wide=True), lambda: pd.read_csv(path).melt("task_id")


@case("`load_attempts`, 3,000 tiny Harbor trials", beside="`json.loads`, `json_normalize`")
def _(folder):
    for n in range(3_000):
        trial = {
            "trial_name": f"t{n % 500}__{n}",
            "task_name": f"bench/t{n % 500}",
            "config": {"job_id": "job", "agent": {"model_name": "openai/gpt-4o"}},
            "agent_info": {"name": f"agent-{n // 1_000}", "version": "1"},
            "agent_result": {"n_input_tokens": 900 + n, "n_output_tokens": 70, "cost_usd": 0.01},
            "verifier_result": {"rewards": {"reward": n % 2}},
        }
        (folder / trial["trial_name"]).mkdir()
        (folder / trial["trial_name"] / "result.json").write_text(json.dumps(trial))

    def theirs():
        return pd.json_normalize([json.loads(p.read_bytes()) for p in folder.glob("*/result.json")])

    return lambda: se.load_attempts(folder), theirs


def inspect_log(folder, words, suffix, solver="generate"):
    """One real sample from a mock model, copied 2,000 times with a reply of so many words."""
    from inspect_ai import Task, eval
    from inspect_ai.analysis import samples_df
    from inspect_ai.dataset import Sample
    from inspect_ai.log import write_eval_log
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import includes

    reply = " ".join(f"w{n}" for n in np.random.default_rng(0).integers(0, 999, words))
    output = ModelOutput.from_content("mockllm/model", reply)
    output.usage = ModelUsage(input_tokens=90, output_tokens=9, total_tokens=99, total_cost=0.01)
    task = Task([Sample("A question. " * 20, target="w1")], scorer=includes())
    model = get_model("mockllm/model", custom_outputs=[output])
    (log,) = eval(task, model, log_dir=str(folder / "seed"), display="none")
    log.plan.steps[0].solver = solver
    first = log.samples[0]
    log.samples = [first.model_copy(update={"id": n, "uuid": f"u{n}"}) for n in range(2_000)]
    # Inspect knows a `.json` log by the time in its name, and keeps the last one that it read.
    write_eval_log(log, path := folder / f"2026-01-01T00-00-00_log{suffix}")

    def theirs():
        assert len(samples_df(str(path), quiet=True)) == 2_000

    return lambda: se.load_attempts(path), theirs


@case("Inspect log, 2,000 samples", beside="`samples_df`", target=5)
def _(folder):
    return inspect_log(folder, 100, ".eval")


@case("Inspect log, with replies 100 times as long", beside="`samples_df`", target=5)
def _(folder):
    return inspect_log(folder, 10_000, ".eval")


@case("Inspect log of a custom solver, whose transcripts are read", beside="`samples_df`", target=5)
def _(folder):
    return inspect_log(folder, 100, ".eval", solver="team")


@case("Inspect `.json` log, 2,000 samples", beside="`samples_df`", target=5, rounds=1)
def _(folder):
    return inspect_log(folder, 2_000, ".json")
