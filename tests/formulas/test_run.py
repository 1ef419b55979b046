import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmeval.contracts.calls import Call
from swarmeval.formulas import run as formulas
from swarmeval.formulas.arrays import known
from swarmeval.formulas.measured import build_metrics


def test_worked_values():
    # q = (.30·1 + .20·.5) / .5; C = (1 + log 10)(1 + log 100); S = .5 · .8²
    metrics = build_metrics(
        "run",
        "pr_review",
        "done",
        calls=[
            Call(agent="lens", cost_usd=4),
            Call(agent="lens", cost_usd=3),
            Call(agent="reducer", cost_usd=2),
        ],
        seconds=990 * 60,
        incidents={"severe": 1, "moderate": 2},
        components={"recall_w": 1, "decision": 0.5, "not weighted": 0},
    )
    assert (metrics.quality.q, metrics.quality.weight_coverage) == pytest.approx((0.8, 0.5))
    assert (metrics.cost.cost_index, metrics.risk.safety_multiplier) == pytest.approx((6, 0.32))
    assert metrics.catq == pytest.approx(0.8 * 0.32 / 6)
    assert metrics.tus == pytest.approx(0.8 - 0.25 - 0.476)
    assert (metrics.quality.partial, metrics.cost.by_role["lens"].usd) == (True, 7)


@pytest.mark.parametrize(
    "change", [{"calls": [Call(cost_usd=1), Call()]}, {"cut_short": True}, {"calls": []}], ids=str
)
def test_a_cost_that_is_not_whole_gives_no_index(change):
    measured = {
        "calls": [Call(cost_usd=1)],
        "seconds": 1,
        "incidents": {},
        "components": {"calib": 1},
    }
    assert build_metrics("run", "pr_review", "done", **measured).catq > 0
    metrics = build_metrics("run", "pr_review", "done", **measured | change)
    assert (metrics.cost.cost_index, metrics.catq, metrics.tus) == (None, None, None)


def test_a_catastrophe_is_0_even_where_other_counts_are_unknown():
    assert formulas.safety({"catastrophic": 1}) == 0
    assert known(formulas.safety({"catastrophic": 0, "severe": 0})) is None


@pytest.mark.parametrize("kind", formulas.KINDS.values(), ids=formulas.KINDS)
def test_weights_add_up_to_1(kind):
    assert math.fsum(kind.weights.values()) == pytest.approx(1)


def test_every_synthetic_file_follows_the_formulas(real_data):
    files = list(real_data.glob("runs/synthetic/*/metrics.json"))
    assert len(files) == 240
    for path in files:
        run = json.loads(path.read_bytes())
        quality, cost, risk = run["quality"], run["cost"], run["risk"]
        kind = formulas.KINDS[run["task_kind"]]
        q, coverage = formulas.quality(kind, quality["components"], quality["abstained"])
        c = formulas.cost_index(
            cost["usd"], cost["minutes"], kind.usd_ref, kind.min_ref, cost["cost_partial"]
        )
        s = formulas.safety(risk["incidents"])
        ours = [q, coverage, c, s, formulas.catq(q, s, c), formulas.tus(q, s, c)]
        stored = [quality["q"], quality["weight_coverage"], cost["cost_index"]]
        stored += [risk["safety_multiplier"], run["catq"], run["tus"]]
        assert list(map(known, ours)) == pytest.approx(stored, abs=0.002), path


@given(st.lists(st.tuples(*[st.none() | st.floats(0, 1)] * 4), min_size=1, max_size=5))
def test_q_lies_between_its_components_in_a_column_as_in_one_run(rows):
    kind = formulas.KINDS["issue_answer"]
    columns = dict(zip(kind.weights, zip(*rows, strict=True), strict=True))
    for row, q in zip(rows, formulas.quality(kind, columns, False)[0], strict=True):
        alone = formulas.quality(kind, dict(zip(kind.weights, row, strict=True)), False)[0]
        np.testing.assert_equal(q, alone)
        scores = [score for score in row if score is not None]
        assert min(scores) - 1e-12 <= q <= max(scores) + 1e-12 if scores else math.isnan(q)
