"""The templates, which escape everything that is put into them."""

import jinja2

from experiments.core.files import short_hash
from experiments.core.formatting import count, duration
from experiments.presentation.answer import advice, describe_news, describe_progress, verdict_cell
from experiments.presentation.cells import FLAG_LEGEND
from experiments.report.interactive import as_spec
from tetrisai.inputs import printable

_FILTERS = (
    printable,
    duration,
    advice,
    describe_news,
    describe_progress,
    verdict_cell,
    as_spec,
    short_hash,
)

ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("experiments.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
ENVIRONMENT.globals["legend"] = FLAG_LEGEND
ENVIRONMENT.filters |= {each.__name__: each for each in _FILTERS} | {"counted": count}
ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def render(template: str, **values: object) -> str:
    return ENVIRONMENT.get_template(template).render(values)
