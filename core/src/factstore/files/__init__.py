"""For plugins that use files: URLs that keep personal data out, the way back, atomic writes and safe CSV."""

from ._atomic import atomic_write
from ._csv import write_csv
from ._names import printable_path
from ._urls import holds_personal_data, paths_of, url_of

__all__ = ["atomic_write", "holds_personal_data", "paths_of", "printable_path", "url_of", "write_csv"]
