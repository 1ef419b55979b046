from .blocks import Section as Section
from .table import Table as Table
