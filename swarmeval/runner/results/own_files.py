"""The record by which a reader of a study's results sees that an own system was edited since."""

from pathlib import Path

from swarmeval.loaders.formats.study import file_hash
from swarmeval.runner.prepare import PreparedStudy
from swarmeval.runner.results.folder import save_json
from swarmeval.runner.systems.own_files import path_from, system_paths


class OwnFilesRecord:
    """Make it when the systems are loaded, since a command's files are hashed then."""

    def __init__(self, prepared: PreparedStudy) -> None:
        self._prepared = prepared
        self._commands: dict[str, dict[Path, str | None]] = {}
        for name, own in prepared.study.own.items():
            if own.command:
                paths = system_paths(name, own, prepared.base).values()
                self._commands[name] = {path: file_hash(path) for path in paths}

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
        if record:
            save_json(folder.own_files, record)
