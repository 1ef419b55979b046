"""Small result files, in the shapes that each harness writes."""

import json
import zipfile

MODEL = "openai/gpt-4o"


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        (content if isinstance(content, str) else json.dumps(content)).encode(encoding)
    )
    return path


def used(given, made, **others):
    cached = others.get("input_tokens_cache_read", 0)
    total = {"total_tokens": given + made + cached}
    return {"input_tokens": given, "output_tokens": made} | total | others


def call(usage, model=MODEL, **others):
    return {"event": "model", "model": model, "output": {"usage": usage}} | others


def sample(id, value="C", epoch=1, **others):
    scores = {} if value is None else {"match": {"value": value}}
    start = {"id": id, "epoch": epoch, "input": f"Question {id}", "target": "A", "scores": scores}
    return start | {"model_usage": {MODEL: used(100, 10)}} | others


def inspect_log(path, samples, status="success", steps=("react",), **spec):
    """A `.json` log, or an `.eval` whose summaries have no events."""
    about = {
        "task": "quiz",
        "task_id": path.stem,
        "created": "2026-01-01T00:00:00+00:00",
        "model": MODEL,
        "dataset": {"name": "quiz"},
    }
    plan = {"steps": [{"solver": step} for step in steps]}
    header = {"version": 2, "status": status, "eval": about | spec, "plan": plan}
    if path.suffix == ".json":
        return write(path, header | {"samples": samples})
    path.parent.mkdir(parents=True, exist_ok=True)
    summaries = [{key: each[key] for key in each if key != "events"} for each in samples]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("summaries.json", json.dumps(summaries))
        for each in samples:
            archive.writestr(f"samples/{each['id']}_epoch_{each['epoch']}.json", json.dumps(each))
    return path


def harbor_trial(job, task, key, reward=1, fault=None, agent=None, **others):
    trial = {
        "trial_name": f"{task}__{key}",
        "task_name": task,
        "source": "terminal-bench",
        "config": {"job_id": job.name, "agent": {"model_name": MODEL} | (agent or {})},
        "agent_info": {"name": "codex", "version": "1"},
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": fault and {"exception_type": fault},
    }
    return write(job / f"{task}__{key}" / "result.json", trial | others)


def column(table, name):
    """A column as a list, with None for what is missing."""
    return table[name].astype(object).where(table[name].notna(), None).tolist()


def notes(table):
    return "\n".join(table.attrs["notes"])
