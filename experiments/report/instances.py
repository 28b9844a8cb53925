"""The chart of the leader's gain on each instance."""

from experiments.presentation.cells import Estimate
from experiments.presentation.view import View, rows_of
from experiments.report.charts import BETTER, FAINT, WORSE, Chart
from experiments.report.ranking import Line, as_change, forest

_MOST_LINES = 40
_GROUPS = {"Better": BETTER, "Equal": FAINT, "Worse": WORSE}


def instances(view: View) -> Chart | None:
    """The gains that the verdict is the mean of, the largest first."""
    table, (better, equal, worse) = view.run.instances, _GROUPS
    if table.empty or view.leader == view.start:
        return None
    played = table.dropna(subset="gain")
    rows = rows_of(played[played["set"] == played["set"].max()])
    gains = sorted(((row["gain"] * row["weight"], row["instance"]) for row in rows), reverse=True)
    note = (
        "The leader's mean gain on each instance. Large instances are scaled down to their weight."
    )
    if len(gains) > _MOST_LINES:
        note += f" {_MOST_LINES} of {len(gains):,} are drawn, at even steps."
        gains = [gains[n * (len(gains) - 1) // (_MOST_LINES - 1)] for n in range(_MOST_LINES)]
    lines = [
        Line(name, better if gain > 0 else worse if gain < 0 else equal, Estimate(gain, gain, gain))
        for gain, name in gains
    ]
    metric = as_change(view.run.metric, "gain")
    return forest("Gain by instance", note, lines, _GROUPS, metric, Estimate(0, 0, 0))
