from swarmeval.bundled import NOTEBOOKS
from swarmeval.cli import main


def test_lab_restores_a_missing_notebook_and_keeps_an_edited_one(tmp_path, capsys):
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0
    (tmp_path / "tour.ipynb").write_text("my edits")
    (tmp_path / "runs.ipynb").unlink()

    assert main(["lab", str(tmp_path), "--copy-only"]) == 0

    assert (tmp_path / "tour.ipynb").read_text() == "my edits"
    assert (tmp_path / "runs.ipynb").read_bytes() == (NOTEBOOKS / "runs.ipynb").read_bytes()
    assert "Kept your tour.ipynb." in capsys.readouterr().out


def test_a_file_in_place_of_the_folder_is_bad_input(tmp_path):
    (tmp_path / "lab").write_text("mine")
    assert main(["lab", str(tmp_path / "lab"), "--copy-only"]) == 2
