"""Loop facts and verdicts of C, C++, Rust and LLVM IR, with Datalog queries over them.

`load` reads modules once and gives `Facts`, which has their loops and answers queries.
"""

from ._child import Error
from ._facts import Facts, load
from ._records import Change, Location, Loop, Reason, Table, Value, Verdict
from ._workspace import Update, VerdictChange, Workspace

__all__ = [
    "Change",
    "Error",
    "Facts",
    "Location",
    "Loop",
    "Reason",
    "Table",
    "Update",
    "Value",
    "Verdict",
    "VerdictChange",
    "Workspace",
    "load",
]
