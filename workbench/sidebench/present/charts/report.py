"""The charts of the HTML report."""

from dataclasses import replace

from sidebench.analysis.comparison import Section
from sidebench.analysis.view import ChartSettings, View
from sidebench.present.charts.catalogue import chart, offered_kinds, subject_of
from sidebench.present.charts.layout import Layout
from sidebench.present.charts.svg import inline_svg


def report_charts(section: Section, view: View) -> dict[str, str]:
    """Each kind's SVG by its name. The first is the chart that the window would show."""
    subject = subject_of(section, view)
    if not (first := chart(subject)):
        return {}
    others = [name for name in offered_kinds(subject) if name != first.kind.name]
    charts = [
        first,
        *filter(None, (chart(replace(subject, settings=ChartSettings(kind=name))) for name in others)),
    ]
    # The page gives the caveats and the sources itself.
    return {each.kind.name: inline_svg(Layout(replace(each.figure, context=[]))) for each in charts}
