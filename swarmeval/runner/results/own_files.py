"""The record by which a reader of a study's results sees that a system was edited since."""

from pathlib import Path

from swarmeval.loaders.formats.study import file_hash, setting_hash
from swarmeval.runner.config.fields import DEFAULT_MODEL
from swarmeval.runner.config.study import Study
from swarmeval.runner.prepare import PreparedStudy
from swarmeval.runner.results.folder import save_json
from swarmeval.runner.systems.own_files import path_from, system_paths
from swarmeval.settings import read_toml


class OwnFilesRecord:
    """Make it when the systems are loaded, since commands and settings are hashed then."""

    def __init__(self, prepared: PreparedStudy) -> None:
        self._prepared = prepared
        self._commands: dict[str, dict[Path, str | None]] = {}
        for name, own in prepared.study.own.items():
            if own.command:
                paths = system_paths(name, own, prepared.base).values()
                self._commands[name] = {path: file_hash(path) for path in paths}

        content = read_toml(prepared.file)
        self._settings = {}
        for system in prepared.study.names:
            names = _settings_of(system, prepared.study)
            self._settings[system] = {name: setting_hash(content, name) for name in names}

    def save(self) -> None:
        """Write the hashes of the commands' files, and of those that solvers have used so far."""
        systems = dict(self._commands)
        base = self._prepared.base.resolve()
        for name, files in self._prepared.solver_files.items():
            systems[name] = {base / path: code for path, code in files.hashes.items()}

        folder = self._prepared.folder
        start = folder.path.resolve()
        record = {}
        for name, hashes in systems.items():
            record[name] = {path_from(start, path): code for path, code in hashes.items() if code}
        study_file = path_from(start, self._prepared.file.resolve())
        save_json(folder.own_files, record, study_file=study_file, settings=self._settings)


def _settings_of(system: str, study: Study) -> list[str]:
    """The settings that make a system what it is. The tasks, budget and other systems do not."""
    table = "own" if system in study.own else "variants"
    names = [f"{table}.{system}", "mode", "limits"]
    top_level = {DEFAULT_MODEL: "model", "strong": "strong_model"}
    for model in study.model_names(system):
        names.append(top_level.get(model, f"models.{model}"))
    return names
