"""The study file, and the examples of it that users start from."""

import re
import tomllib
from pathlib import Path

import pytest

import swarmeval as se
from swarmeval.bundled import DATA
from swarmeval.cli import main
from swarmeval.runner.config.study import Study, read_study

GOOD = 'budget_usd = 1\ntasks = "coding"\nstrong_model = "a/b"\n'
MODEL = 'model = "a/c"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "model is missing"),
        ('model = "gpt"', "write provider/model"),
        (MODEL + "repeat = 2", "Did you mean 'repeats'"),
        (MODEL + "[limits]\ncall = 2", "limits: Unknown setting 'call'"),
        (MODEL + "[limits]\nseconds = nan", "limits.seconds"),
        (MODEL + 'systems = ["swarm", "singel"]', "Did you mean 'single'"),
        (MODEL + "systems = []", "names no system"),
        (MODEL + 'candidat = "sub"', "Did you mean 'candidate'"),
        (MODEL + 'own.swarm = { n_agent = 1, command = "x" }', "name of a built-in"),
        (MODEL + "own.mine = { n_agent = 1 }", "either solver or command"),
        (MODEL + 'own."a b" = { n_agent = 1, command = "x" }', "own.a b: a system's name"),
        (MODEL + "format = 2", "format"),
        (MODEL + "repeats = two", "is not TOML.*line 5"),
        ('model = { name = "a/c", api_key = "hush" }', "environment variables"),
        ('model = { name = "a/c", args = { api_key = "hush" } }', "environment variables"),
        ('model = { name = "a/c", args.extra_body.api_key = "hush" }', "environment variables"),
        ('model = { name = "a/c", args.hosts = [{ api_key = "hush" }] }', "environment variables"),
        ('model = { name = "a/c", base_url = "http://u:hush@a.invalid" }', "environment variables"),
    ],
)
def test_a_mistake_is_named_and_no_key_repeated(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(GOOD + text)
    with pytest.raises(se.InputError, match=message) as error:
        read_study(tmp_path / "s.toml")
    assert "hush" not in str(error.value)


def test_a_file_saved_on_windows(tmp_path):
    (tmp_path / "s.toml").write_text(GOOD + MODEL, encoding="utf-8-sig", newline="\r\n")
    assert read_study(tmp_path / "s.toml").budget_usd == 1


def test_the_example_passes_a_dry_run_and_replaces_nothing(tmp_path, capsys):
    words = ["run", str(tmp_path / "study.toml")]
    assert [main([*words, flag]) for flag in ("--init", "--init", "--dry-run")] == [0, 2, 0]
    assert "$10.00 of the budget is left" in capsys.readouterr().out


def test_the_manual_has_valid_settings():
    reference = Path(__file__).parents[2] / "docs" / "reference"
    pages = [reference / name for name in ("running.md", "sandbox.md", "crews.md")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    whole, *parts = map(tomllib.loads, re.findall(r"```toml\n(.*?)```", text, re.DOTALL))
    assert len([Study.model_validate(whole | part) for part in parts]) >= 4


def test_the_real_run_has_every_attempt_of_its_study():
    study = read_study(DATA / "smollm2" / "study.toml")
    table = se.load_attempts(DATA / "smollm2" / "attempts.jsonl")
    assert table.groupby("system")["score"].count().to_dict() == dict.fromkeys(study.names, 6)
