"""The tools' arguments. Every client's model reads these, so only what a name leaves unclear is described."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field


class OrderArguments(BaseModel):
    supplier: str | None = None
    po: str | None = None
    as_of: Annotated[int | str | None, Field(description="Transaction or date")] = None
    limit: Annotated[int, Field(ge=1, le=1000)] = 50
    offset: Annotated[int, Field(ge=0)] = 0


class Arguments(OrderArguments):
    sku: str | None = None


class LateOrdersArguments(Arguments):
    open_only: bool = False


class LandedCostArguments(Arguments):
    shipment: str | None = None
    freight_by: Literal["cartons", "units", "value", "weight", "volume"] | None = None
    currency: str | None = None
