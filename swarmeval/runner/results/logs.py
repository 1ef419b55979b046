"""A study's Inspect logs, one for each system. They are the record that all else is made from."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from inspect_ai.log import (
    EvalSample,
    EvalSampleSummary,
    read_eval_log,
    read_eval_log_sample,
    read_eval_log_sample_summaries,
    read_eval_log_samples,
)

from swarmeval.errors import InputError, newer_format
from swarmeval.loaders.formats.inspect.log import STUDY_MARK, STUDY_VERSION

#: Where a sample's store keeps its submission, without the names of its agents.
SUBMISSION = "swarmeval_change"
_TRANSCRIPT = {"events", "messages", "attachments"}


def latest_logs(folder: Path) -> dict[str, Path]:
    """Each system's last log, which Inspect starts with all that the earlier ones had finished."""
    logs = {}
    # A name starts with the second of its making, which copying the folder does not change.
    for path in sorted(folder.glob("*.eval"), key=lambda p: (p.name[:19], p.stat().st_mtime_ns)):
        try:
            metadata = read_eval_log(path, header_only=True).eval.metadata or {}
        except Exception as error:
            raise InputError(f"{path} cannot be read ({error}). Restore or remove it.") from None
        if STUDY_MARK not in metadata:
            raise InputError(f"{path} is not a log of this study. Move it elsewhere.")
        if metadata[STUDY_MARK] > STUDY_VERSION:
            raise newer_format(path)
        logs[metadata["system"]] = path
    return logs


def summaries(folder: Path) -> list[tuple[str, EvalSampleSummary]]:
    """Every sample that has ended, with its system."""
    return [
        (system, sample)
        for system, path in latest_logs(folder).items()
        for sample in read_eval_log_sample_summaries(path)
    ]


def unabridged(log: Path, summary: EvalSampleSummary) -> EvalSampleSummary | EvalSample:
    """The summary, or the sample itself if its agents' answers or steps were too long for one."""
    is_cut = summary.metadata.get("agent_answers", "").endswith("...")
    for score in (summary.scores or {}).values():
        is_cut |= isinstance((score.metadata or {}).get("steps"), str)
    if not is_cut:
        return summary
    return read_eval_log_sample(log, summary.id, summary.epoch, exclude_fields=_TRANSCRIPT)


def solutions(folder: Path) -> Iterator[EvalSample]:
    """Every graded sample, without its transcript."""
    for log in latest_logs(folder).values():
        samples = read_eval_log_samples(log, all_samples_required=False, exclude_fields=_TRANSCRIPT)
        for sample in samples:
            if "solution_id" in sample.metadata:
                yield sample


def finished(folder: Path) -> set[tuple[str, str, int]]:
    """The system, task and repeat of each attempt that a resumed study will not run again."""
    return {
        (system, str(sample.id), sample.epoch)
        for system, sample in summaries(folder)
        if sample.scores and not sample.error
    }


def first_grade_started(folder: Path, system: str) -> float | None:
    """When a system began its first graded attempt, in seconds since 1970. None if it has none."""
    starts = []
    for name, sample in summaries(folder):
        if name == system and sample.scores and sample.started_at:
            starts.append(datetime.fromisoformat(sample.started_at).timestamp())
    return min(starts, default=None)


def never_graded(folder: Path) -> set[str]:
    """The systems that were tried, and whose attempts all ended in an error."""
    tried = {system for system, _ in summaries(folder)}
    return tried - {system for system, _, _ in finished(folder)}
