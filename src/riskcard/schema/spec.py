"""The spec: everything a user can say about a table and the model to fit to it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from riskcard.schema.factors import Factor
from riskcard.schema.knowledge import Name, Statement


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class FileOptions(_Section):
    """Settles what a file leaves ambiguous."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None


class Costs(_Section):
    missed: float = Field(gt=0)
    false_alarm: float = Field(gt=0)


class Bands(_Section):
    """Band names, lowest risk first, and the risks at which each later band begins."""

    names: tuple[str, ...] = ("Low", "Medium", "High")
    cuts: tuple[float, ...] | None = None


class ValidationOptions(_Section):
    scheme: Literal["repeated", "loo", "forward"] = "repeated"
    folds: int | None = Field(default=None, ge=2)
    repeats: int | None = Field(default=None, ge=1)


class Spec(_Section):
    target: str | None = None
    event: bool | Name | None = None
    id: str | None = None
    period: str | None = None
    weight: str | None = None
    value: str | None = None
    method: str = "risk"
    base_rate: float | None = Field(default=None, gt=0, lt=1)
    threshold: float | None = Field(default=None, gt=0, lt=1)
    ignore: tuple[str, ...] = ()
    actionable: tuple[str, ...] = ()
    costs: Costs | None = None
    bands: Bands = Bands()
    file: FileOptions = FileOptions()
    validation: ValidationOptions = ValidationOptions()
    types: dict[str, Literal["number", "category"] | tuple[str, ...]] = {}  # a list gives levels in order
    factors: dict[str, Factor] = {}
    directions: dict[str, Literal["+", "-"]] = {}
    knowledge: tuple[Statement, ...] = ()
    settings: dict[str, Any] = {}  # arguments of the method's estimator
