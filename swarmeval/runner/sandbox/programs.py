"""Sends one of our own programs to a sandbox's Python, at the start of its standard input.

Compiling would take a large part of each start, so bytecode goes with the source. A Python of
another version than the host's compiles the source. Nothing compiled in a sandbox is ever kept.
"""

import marshal
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import MAGIC_NUMBER

#: Every Python since 3.4 reads plain data in this version of the format.
MARSHAL_VERSION = 4

#: It reads the program and no byte more, since what follows may be secret from a later fork.
#: Collecting garbage would slow the imports, and make each fork copy the pages that it visits.
_LOADER = """\
import gc, marshal, posix, sys
from _frozen_importlib_external import MAGIC_NUMBER
gc.disable()
size, data = int(sys.argv.pop(1)), b""
while len(data) < size:
    data += posix.read(0, size - len(data)) or sys.exit("the program was cut short")
magic, modules = marshal.loads(data)
sys.modules["_swarmeval"] = type(sys)("_swarmeval")
for name, source, bytecode in modules:
    module = sys.modules["_swarmeval." + name] = type(sys)("_swarmeval." + name)
    module.__package__ = "_swarmeval"
    exec(marshal.loads(bytecode) if magic == MAGIC_NUMBER else source, vars(module))
gc.freeze()
gc.enable()
module.main()
"""


@dataclass(frozen=True)
class Program:
    #: What must come first on standard input. The program itself reads the rest.
    data: bytes

    def command(self, options: str, *arguments: str) -> list[str]:
        """The command line that runs it. `options` are Python's own, such as `-I`."""
        return ["python3", options, "-c", _LOADER, str(len(self.data)), *arguments]


def pack_program(sources: Mapping[str, str]) -> Program:
    """Pack modules, given by name in the order of their imports. The last one has `main`."""
    modules = []
    for name, source in sources.items():
        code = compile(source, f"<{name}>", "exec", dont_inherit=True, optimize=0)
        modules.append((name, source, marshal.dumps(code)))
    return Program(marshal.dumps((MAGIC_NUMBER, modules), MARSHAL_VERSION))
