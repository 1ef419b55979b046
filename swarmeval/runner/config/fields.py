"""Types that several groups of settings share."""

from typing import Annotated

from pydantic import Field

Positive = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(gt=0, le=1e7)]
Dollars = Annotated[float, Field(ge=0)]
#: The name of the model that the setting `model` describes.
DEFAULT_MODEL = "default"
