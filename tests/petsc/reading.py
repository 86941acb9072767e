"""Options for the plug-in, and reading what PETSc prints."""

import re

OURS = "-mat_seqaij_type sparsetune"
AT_ONCE = f"{OURS} -sparsetune_plan_after 0"


def count(log, event):
    """Of -log_view's event, over all stages, on the rank that has most."""
    return sum(map(int, re.findall(rf"^{event} +(\d+) ", log, re.M)))
