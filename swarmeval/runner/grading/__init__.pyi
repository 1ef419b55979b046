from .hidden import HiddenResults as HiddenResults
from .hidden import grade as grade
from .trial import verify as verify
from .workspace import GradingError as GradingError
from .workspace import changes as changes
from .workspace import sample_for as sample_for
from .workspace import snapshot as snapshot
