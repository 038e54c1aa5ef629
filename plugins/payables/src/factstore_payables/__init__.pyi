from ._due import due as due
from ._owed import owed as owed
