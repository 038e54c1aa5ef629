"""The options that settle how a file is read, for both commands."""

from typing import Annotated

import typer

Charset = Annotated[
    str | None, typer.Option(metavar="NAME", help="In place of a guess, such as cp1252 or gb18030.")
]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 3/4/26.")
]
DecimalComma = Annotated[
    bool | None, typer.Option("--decimal-comma/--decimal-point", help="How to read a number such as 1,250.")
]
Timezone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="For times written without one, such as Asia/Shanghai.")
]
