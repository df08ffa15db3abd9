"""Filling the templates: the report, which is one file, and the display in a notebook."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import tomlkit
from jinja2 import Environment, PackageLoader, StrictUndefined

from recloop.report.citations import citations
from recloop.report.sections import Section
from recloop.report.sentences import number
from recloop.results.experiment import Experiment
from recloop.results.paths import shareable

Pictures = Mapping[str, bytes]
"""PNG files, by the name of their figure."""


def page(template: str, experiment: Experiment, pictures: Pictures, **content: Any) -> str:
    return (
        _templates()
        .get_template(template)
        .render(
            experiment=experiment,
            pictures={name: b64encode(png).decode() for name, png in pictures.items()},
            settings=tomlkit.dumps(shareable(experiment.scenario)),
            citations=citations(experiment),
            **content,
        )
    )


def in_notebook(sections: Iterable[Section]) -> str:
    return _templates().get_template("notebook.html").render(sections=sections)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("recloop.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["number"] = number
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates
