"""Hidden tests: `grade` a solution in a clean sandbox, with the verdict made on the host.

Each attempt has these processes of its own, which count towards its sandbox's limits:

- The grader is a new Python. It holds the tests' code, and the key that signs its reports. A
  `hidden.py` test, or a test's `?` steps, runs in a fork of it. Neither runs the solution.
- The fork server is forked from the grader before that reads anything. A worker is a fork of the
  server, and runs the solution for one test, with only that test's arguments or steps.
- The `>>>` and `$` steps run in a worker too. Their expected results stay on the host.

A solution cannot get around this, for these reasons:

- The tests follow the program on standard input, which is read unbuffered and only to the program's
  end before the fork. So a worker's memory has no other test, answer or key.
- The server points its standard streams at /dev/null, and a worker keeps only its two pipes. So it
  cannot read the tests or write a report.
- The grader turns off tracing and /proc access before its first fork, and every fork inherits that.
- A wrapper such as `timeout` has no such protection. So the grader empties its input if that is a
  file, and signs each report.
- A worker is killed with its process group when its test ends, and leaves nothing to the next.
- A call that gets no reply fails its test, even one that expects an exception.
- The grading program comes from the host each time. Nothing compiled in a sandbox is kept.
- A command inherits only the three standard streams from bubblewrap's supervisor.
"""

import lazy_loader

# Lazy, because task files are parsed with `inside.transcript`, which needs no Inspect.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
