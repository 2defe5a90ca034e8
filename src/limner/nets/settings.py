"""The base of every table of settings in a recipe."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

from limner.runtime.bases import locate

# A hub name, or a folder made absolute so that the run works from anywhere.
Base = Annotated[str, AfterValidator(lambda base: str(locate(base)))]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
