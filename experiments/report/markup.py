"""The templates, which escape everything that is put into them."""

from functools import cache

import jinja2

from tetrisai.inputs import printable


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)


@cache
def environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("experiments.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
