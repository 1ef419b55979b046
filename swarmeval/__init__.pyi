from . import views as views
from .contracts.record import BenchmarkRunRecord as BenchmarkRunRecord
from .errors import InputError as InputError
from .formulas.evaluator import compare as compare
from .formulas.evaluator import cost_efficiency as cost_efficiency
from .formulas.evaluator import evaluate as evaluate
from .formulas.evaluator import quality as quality
from .formulas.evaluator import unified_metrics as unified_metrics
