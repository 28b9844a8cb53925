"""The chart of what each of a winner's changes is worth."""

from experiments.presentation.cells import Estimate
from experiments.presentation.view import View, rows_of
from experiments.report.charts import BETTER, FAINT, WORSE, Chart
from experiments.report.ranking import Line, as_change, forest

_MOST_LINES = 40
_GROUPS = {"Matters": BETTER, "No loss shown": FAINT, "Better without": WORSE}


def importance(view: View) -> Chart | None:
    """What the winner loses with each change put back."""
    rows, metric = rows_of(view.run.ablation), as_change(view.run.metric, "loss")
    matters, idle, harms = _GROUPS
    losses = ((row["parameter"], Estimate.of(row, "loss")) for row in rows[:_MOST_LINES])
    lines = [
        Line(name, matters if loss.low > 0 else harms if loss.high < 0 else idle, loss)
        for name, loss in losses
    ]
    note = "What the winner loses with each change put back, while all the others stay."
    note += f" The first {_MOST_LINES} of {len(rows):,} are drawn." * (len(rows) > _MOST_LINES)
    title, zero = "Which parameters matter", Estimate(0, 0, 0)
    return forest(title, note, lines, _GROUPS, metric, zero, "the winner")
