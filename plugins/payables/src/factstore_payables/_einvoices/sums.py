"""An e-invoice's amounts, once they are seen to add up as EN 16931 says they must."""

from collections.abc import Sequence
from decimal import Decimal

from .fields import Faulty, Fields, Stated

AMOUNTS = ("total", "net", "tax", "allowances", "charges", "prepaid", "rounding", "payable")
_HALF_A_CENT = Decimal("0.005")
_ZERO = Decimal(0)


def checked_amounts(
    invoice: Fields, lines: Sequence[Fields], taxes: Sequence[Fields]
) -> dict[str, Stated[Decimal]]:
    found = {name: stated for name in (*AMOUNTS, "lines_total") if (stated := invoice.number(name))}

    def value(name: str) -> Decimal:
        return found[name].value if name in found else _ZERO

    def require(name: str, wanted: Decimal, how: str, slack: Decimal = _HALF_A_CENT) -> None:
        if name in found and abs(value(name) - wanted) > slack:
            raise Faulty(
                f"It does not add up: {how} {wanted}, but its {found[name].element.tag} is {value(name)}"
            )

    if "total" not in found and "payable" in found:
        total = value("payable") + value("prepaid") - value("rounding")
        found["total"] = Stated(total, found["payable"].element)
    if "total" not in found:
        raise Faulty("It has no total")
    net = value("net") if "net" in found else value("total") - value("tax")
    if lines or "lines_total" in found:
        of_lines = _sum_of(lines, "net") if lines else value("lines_total")
        require("lines_total", of_lines, "its lines come to")
        net = of_lines - value("allowances") + value("charges")
        require("net", net, "its lines with allowances and charges come to")
    elif "prepaid" not in found and "payable" in found and abs(value("payable")) < abs(value("total")):
        # Factur-X's smallest profile has no place for a deposit.
        found["prepaid"] = Stated(value("total") - value("payable"), found["payable"].element)
    if taxes:
        require("tax", _sum_of(taxes, "amount"), "its rows of tax come to", 2 * _HALF_A_CENT * len(taxes))
    tax = value("tax") if "tax" in found else _sum_of(taxes, "amount")
    # UBL before EN 16931 lets the total with tax be the rounded one.
    is_rounded = value("rounding") and value("total") == net + tax + value("rounding")
    if is_rounded and "payable" in found and value("payable") == value("total") - value("prepaid"):
        del found["rounding"]
    else:
        require("total", net + tax, "net and tax come to")
    require(
        "payable",
        value("total") - value("prepaid") + value("rounding"),
        "the total less what is paid comes to",
    )
    return {name: found[name] for name in AMOUNTS if name in found}


def _sum_of(groups: Sequence[Fields], name: str) -> Decimal:
    return sum((stated.value for group in groups if (stated := group.number(name))), _ZERO)
