"""The attempts table: one row is one try of one system at one task.

`COLUMNS` lists every column that we know. To add a column, add one row to it.
"""

from typing import Literal, NamedTuple, get_args

Status = Literal["ok", "failed", "error"]
STATUSES: tuple[Status, ...] = get_args(Status)

#: `input_tokens` excludes cached tokens, so the four add up to all the tokens used.
TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens")

#: The columns that tell one task from another. Only `task_id` is required.
TASK_KEY = ("task_set_id", "scenario", "task_id")

#: Where a model or a setting is added to a system's name, this column keeps the name without it.
METHOD = "method"

#: A study that may stop early stores its plan in each row: how many tasks it is to have, the
#: task's place in their shuffled order, and the version of the rules by which it stops.
PLANNED_TASKS, TASK_ORDER, STOP_RULES = "planned_tasks", "shuffled_position", "stop_rules_version"
#: The column that marks a record whose system ran fewer tasks than were planned.
STOPPED_EARLY = "stopped_early"
#: The files of a study's own system that were edited after the attempt was made.
EDITED_SINCE = "edited_since"

#: What a column describes. A "try" is one of several runs of the same system on the same task.
#: An "outcome" is known only after the attempt, so no comparison may select rows by it.
Subject = Literal["task", "system", "try", "outcome"]

#: How a column's cells are read:
#: - "name": text, without the spaces around it
#: - "text": text, as written
#: - "keyword": one of a few words
#: - "repeat": whole numbers, or else names
#: - "grade": a number on the grade's own scale
#: - "count": a whole number from 0
#: - "amount": any number from 0
#: - "flag": yes or no
#: - "any": not checked, and kept under the header that the user gave it
CellType = Literal["name", "text", "keyword", "repeat", "grade", "count", "amount", "flag", "any"]


class Column(NamedTuple):
    """One column of the attempts table."""

    name: str
    describes: Subject
    type: CellType
    #: Its usual other names, with spaces between them and the likeliest first.
    aliases: str = ""

    @property
    def headers(self) -> tuple[str, ...]:
        """Its name, then its aliases."""
        return (self.name, *self.aliases.split())


_COLUMNS = (
    Column(
        "system", "system", "name", "system_name agent agent_name method approach solver variant"
    ),
    Column(
        "task_id",
        "task",
        "name",
        "instance_id problem_id question_id sample_id example_id item_id case_id doc_id qid "
        "task task_name instance problem id",
    ),
    Column("task_set_id", "task", "name", "task_set benchmark dataset"),
    Column("scenario", "task", "name"),
    Column("group", "task", "name"),
    Column("repeat", "try", "repeat", "epoch trial repetition rep"),
    Column("status", "outcome", "keyword"),
    Column("score", "outcome", "grade", "reward"),
    Column(
        "passed",
        "outcome",
        "grade",
        "pass resolved is_resolved correct is_correct is_solved is_passed "
        "success solved is_success",
    ),
    Column("test_pass_rate", "outcome", "grade"),
    Column("code_review_score", "outcome", "grade"),
    Column("user_acceptance", "outcome", "grade"),
    Column("cost_usd", "outcome", "amount", "total_cost_usd total_cost cost usd"),
    Column("cost_basis", "outcome", "keyword"),
    Column("input_tokens", "outcome", "count", "total_input_tokens prompt_tokens tokens_in"),
    Column("output_tokens", "outcome", "count", "total_output_tokens completion_tokens tokens_out"),
    Column("cache_read_tokens", "outcome", "count", "cache_read_input_tokens cached_tokens"),
    Column(
        "cache_creation_tokens",
        "outcome",
        "count",
        "cache_creation_input_tokens cache_write_tokens",
    ),
    Column("total_tokens", "outcome", "count", "tokens model_tokens"),
    Column(
        "time_s",
        "outcome",
        "amount",
        "time_seconds duration_s latency_s elapsed_s wall_time_s seconds",
    ),
    Column("judge_cost_usd", "outcome", "amount"),
    Column("simulator_cost_usd", "outcome", "amount"),
    Column("n_agent", "system", "count", "n_agents num_agents"),
    Column("recovered_failures", "outcome", "count"),
    Column("total_failures", "outcome", "count"),
    Column("model", "system", "name", "model_name"),
    Column("answer", "outcome", "text"),
    Column("simulated", "try", "flag"),
    Column(PLANNED_TASKS, "try", "count"),
    Column(TASK_ORDER, "try", "count"),
    Column(STOP_RULES, "try", "count"),
    # The task.
    Column("question", "task", "any", "question_text problem_statement task_text task_description"),
    Column("subset", "task", "any", "split suite subject domain benchmark_name dataset_name"),
    Column("difficulty", "task", "any", "level"),
    Column(
        "expected_answer",
        "task",
        "any",
        "gold gold_answer target ground_truth reference reference_answer correct_answer "
        "true_answer expected answer_key",
    ),
    # The system's settings.
    Column("temperature", "system", "any"),
    Column("top_p", "system", "any"),
    Column("reasoning_effort", "system", "any", "effort thinking_budget"),
    Column("team_size", "system", "any", "agents agent_count swarm_size n_workers num_workers"),
    Column("max_rounds", "system", "any", "n_rounds num_rounds rounds max_turns max_steps"),
    Column("topology", "system", "any", "architecture"),
    Column("config", "system", "any", "configuration prompt_version system_version"),
    # The try. These four stand for `repeat` where a task has several rows, in this order.
    Column("attempt", "try", "any"),
    Column("run", "try", "any"),
    Column("run_id", "try", "any"),
    Column("seed", "try", "any"),
    # More about the try. To rename a column `remark` says that it tells no rows apart.
    Column("attempt_id", "try", "any"),
    Column("remark", "try", "any", "remarks note notes comment comments"),
    # The outcome.
    Column(
        "prediction",
        "outcome",
        "any",
        "pred predicted predicted_answer pred_answer model_answer extracted_answer final_answer",
    ),
    Column("output", "outcome", "any", "response completion model_output model_response"),
    Column(
        "error",
        "outcome",
        "any",
        "errors err exception exception_info exception_type exception_message error_message "
        "error_msg traceback errored has_error is_error crashed api_error err_msg error_text "
        "error_details judge_error grader_error",
    ),
    Column(
        "stop_reason",
        "outcome",
        "any",
        "finish_reason exit_reason exit_status termination_reason failure_reason error_type "
        "error_kind error_category",
    ),
    Column("agent_answers", "outcome", "any"),
    Column("any_agent_passed", "outcome", "any"),
    Column("problem", "outcome", "any"),
    Column("limit", "outcome", "any"),
    Column("failure_label", "outcome", "any", "failure_mode failure_type failure_category"),
    Column("calls", "outcome", "any"),
    Column("reply_fault", "outcome", "any"),
    Column("unmetered_calls", "outcome", "any"),
    Column("review_owed", "outcome", "any"),
    Column(EDITED_SINCE, "outcome", "any"),
    Column("reasoning_tokens", "outcome", "any"),
    Column("usage", "outcome", "any", "token_usage usage_metadata"),
    Column("reruns", "outcome", "any"),
    Column("rerun_cost_usd", "outcome", "any"),
    Column("rerun_cost_basis", "outcome", "any"),
    Column("interrupted_cost_usd", "outcome", "any"),
)

#: Every column that we know, by its name. A loaded table has its checked columns in this order.
COLUMNS = {column.name: column for column in _COLUMNS}


def columns_about(*subjects: Subject) -> tuple[str, ...]:
    """The names of the columns that describe any of these subjects."""
    return tuple(column.name for column in _COLUMNS if column.describes in subjects)


def columns_of_type(*types: CellType) -> tuple[str, ...]:
    """The names of the columns whose cells have any of these types."""
    return tuple(column.name for column in _COLUMNS if column.type in types)
