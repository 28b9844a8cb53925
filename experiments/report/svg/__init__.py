"""A chart as an SVG file.

Plotly can make one only in a browser, which a cluster's nodes do not have. So this draws the part
of plotly's format that the report's charts use, from the same data as the page.
"""

from experiments.report.svg.sheet import as_svg

__all__ = ["as_svg"]
