from ._run import Report as Report
from ._run import sync as sync
