"""The names of the months in English, German, French, Spanish, Italian, Dutch and Portuguese."""

from collections.abc import Mapping

_NAMES = (
    "january jan januar jänner janner janvier janv enero ene gennaio gen januari janeiro",
    "february feb februar febr février fevrier févr fevr fév fev febrero febbraio februari fevereiro",
    "march mar märz maerz marz mär mrz mars marzo maart mrt março marco",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio mag mei maio",
    "june jun juni juin junio giugno giu junho",
    "july jul juli juillet juil julio luglio lug julho",
    "august aug août aout agosto ago augustus",
    "september sep sept septembre septiembre setiembre settembre set setembro",
    "october oct oktober okt octobre octubre ottobre ott outubro out",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre decembre déc diciembre dic dicembre dezembro",
)
# Each name and usual abbreviation, in lower case, with its month's number from 1.
MONTHS: Mapping[str, int] = {name: month for month, names in enumerate(_NAMES, 1) for name in names.split()}
ENGLISH_MONTHS = tuple(names.split()[0] for names in _NAMES)
