"""A study's Inspect logs, one for each system. They are the record that all else is made from."""

from collections.abc import Mapping
from pathlib import Path

from inspect_ai.log import (
    EvalSampleSummary,
    read_eval_log,
    read_eval_log_sample_summaries,
    write_eval_log,
)

from swarmeval.errors import InputError

#: Marks a log whose samples hold their attempt's row as their metadata.
MARK = "swarmeval_attempts"


def latest_logs(folder: Path) -> dict[str, Path]:
    """Each system's last log, which Inspect starts with all that the earlier ones had finished."""
    logs = {}
    for path in sorted(folder.glob("*.eval"), key=lambda path: path.stat().st_mtime_ns):
        try:
            metadata = read_eval_log(path, header_only=True).eval.metadata or {}
        except Exception as error:
            raise InputError(f"{path} cannot be read ({error}). Restore or remove it.") from None
        if MARK not in metadata:
            raise InputError(f"{path} is not a log of this study. Move it elsewhere.")
        logs[metadata["system"]] = path
    return logs


def summaries(folder: Path) -> list[tuple[str, EvalSampleSummary]]:
    """Every sample that has ended, with its system."""
    return [
        (system, sample)
        for system, path in latest_logs(folder).items()
        for sample in read_eval_log_sample_summaries(path)
    ]


def finished(folder: Path) -> set[tuple[str, str, int]]:
    """The system, task and repeat of each attempt that a resumed study will not run again."""
    return {
        (system, str(sample.id), sample.epoch)
        for system, sample in summaries(folder)
        if sample.scores and not sample.error
    }


def enter_ratings(folder: Path, ratings: Mapping[str, float]) -> None:
    """Make each sample's `user_acceptance` the rating of its solution, if it has one."""

    def rating(metadata: Mapping[str, object]) -> float | None:
        return ratings.get(str(metadata.get("solution_id")))

    for path in latest_logs(folder).values():
        rows = [sample.metadata for sample in read_eval_log_sample_summaries(path)]
        if all(row.get("user_acceptance") == rating(row) for row in rows):
            continue
        log, draft = read_eval_log(path), path.with_suffix(".draft")
        for sample in log.samples or []:
            sample.metadata.pop("user_acceptance", None)
            if (value := rating(sample.metadata)) is not None:
                sample.metadata["user_acceptance"] = value
        draft.unlink(missing_ok=True)
        write_eval_log(log, draft, format="eval")
        draft.replace(path)
