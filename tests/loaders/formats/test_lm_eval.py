import json

import pytest

import swarmeval as se

TIME = "2026-03-01T10-00-00.000001"


def write_run(folder, model="crew", arguments="", name_filters=True, time=TIME):
    """Four questions. The strict filter passes one of them, and the loose filter three."""
    folder.mkdir(exist_ok=True)
    filters = {"strict": 1, "loose": 3}
    summary = {
        "results": {"sums": {"alias": "sums"}},
        "configs": {"sums": {"filter_list": [{"name": name} for name in filters]}, "absent": {}},
        "config": {"model_args": f"model={model},{arguments}"},
        "model_name": f"lab/{model}",
    }
    (folder / f"results_{time}.json").write_text(json.dumps(summary))
    lines = []
    for name, passes in filters.items():
        for doc in range(4):
            sample = {"doc_id": doc, "doc": {}, "filtered_resps": ["7"], "doc_hash": f"hash{doc}"}
            sample["exact_match"] = float(doc < passes)
            if name_filters:
                sample |= {"filter": name, "metrics": ["exact_match"]}
            lines.append(json.dumps(sample))
    (folder / f"samples_sums_{time}.jsonl").write_text("\n".join(lines))
    return folder


@pytest.mark.parametrize("name_filters", [True, False])
@pytest.mark.parametrize(("scorer", "passes"), [("strict", 1), ("exact_match,loose", 3)])
def test_a_filter_is_a_scorer_and_never_a_repeat(tmp_path, scorer, passes, name_filters):
    attempts = se.load_attempts(write_run(tmp_path, name_filters=name_filters), scorer=scorer)

    assert attempts["task_id"].tolist() == ["0", "1", "2", "3"]
    assert attempts["score"].sum() == passes
    assert attempts.iloc[0][["system", "task_set_id", "answer"]].tolist() == ["crew", "sums", "7"]
    places = [entry["place"] for entry in attempts.attrs["left_out"]]
    assert len(places) == 4 + 1
    assert "absent" in places


def test_several_scorers_need_a_choice(tmp_path):
    with pytest.raises(se.InputError, match="several scorers: 'exact_match,loose', 'exact_match,s"):
        se.load_attempts(write_run(tmp_path))


def test_a_summary_stands_for_its_samples_and_is_no_use_without_them(tmp_path):
    summary = write_run(tmp_path) / f"results_{TIME}.json"
    assert len(se.load_attempts(summary, scorer="loose")) == 4

    (tmp_path / f"samples_sums_{TIME}.jsonl").unlink()
    with pytest.raises(se.InputError, match="--log_samples"):
        se.load_attempts(summary)


@pytest.mark.parametrize(("arguments", "n_systems"), [("seed=2", 1), ("peft=tuned", 2)])
def test_only_a_setting_that_matters_makes_another_system(tmp_path, arguments, n_systems):
    write_run(tmp_path)
    write_run(tmp_path, arguments=arguments, time=TIME.replace("T10", "T11"))
    samples = tmp_path / f"samples_sums_{TIME}.jsonl"
    samples.write_text(samples.read_text().replace('"7"', '"8"'))

    attempts = se.load_attempts(tmp_path, scorer="loose")

    assert (len(attempts), attempts["system"].nunique()) == (8, n_systems)


def test_two_real_runs(real_data):
    attempts = se.load_attempts(real_data / "lm-eval")

    assert sorted(attempts.groupby("system")["score"].sum()) == [3, 6]
    assert se.assess(attempts, candidate="gemma3_12b_u2").gains["n_tasks"].tolist() == [9]
