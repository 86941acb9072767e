"""Options for the plug-in, and reading what PETSc prints."""

import re
from collections import Counter

OURS = "-mat_seqaij_type sparsetune"
# -log_view makes thousands of reductions, which take minutes when the ranks share busy cores.
TRACE = "-log_trace trace"
AT_ONCE = f"{OURS} -sparsetune_plan_after 0"


def count(log, event):
    """Of a traced event, on the rank that has most."""
    ranks = re.findall(rf"\[(\d+)\] \S+ Event begin: {event}$", log, re.M)
    return max(Counter(ranks).values(), default=0)
