from ._load import load as load
from ._mapping import MappingError as MappingError
from ._report import Doubt as Doubt
from ._report import FileReport as FileReport
from ._report import Linked as Linked
from ._report import Problem as Problem
from ._report import Report as Report
from ._tables import TableError as TableError
