"""The `[models]` table of a study."""

import pytest

from swarmeval.errors import InputError
from swarmeval.runner.config.study import read_study

START = 'budget_usd = 1\ntasks = "coding"\nmodel = "a/small"\nstrong_model = "a/large"\n'


def read(folder, tables):
    (folder / "study.toml").write_text(START + tables)
    return read_study(folder / "study.toml")


def test_a_named_model_is_a_name_or_a_table(tmp_path):
    study = read(tmp_path, '[models]\nquick = "b/q"\n[models."gpt-4.1"]\nname = "b/g"\nfree = true')
    names = {name: model.name for name, model in study.named_models.items()}
    assert names == {"default": "a/small", "strong": "a/large", "quick": "b/q", "gpt-4.1": "b/g"}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ('[models.gpt-4.1-mini]\nname = "b/g"', r'in quotes: \[models."gpt-4.1-mini"\]'),
        ('[models]\ngpt-4.1 = "b/g"', r'in quotes: \[models."gpt-4.1"\]'),
        ('[models]\nstrong = "b/g"', "Set strong_model"),
        ('[models.quick]\nname = "b/q"\ntemprature = 1', "Did you mean 'temperature'"),
    ],
)
def test_a_mistake_is_named(tmp_path, tables, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, tables)
