"""The commands. Each calls the library's function of the same name and returns a `Reply`.

To add one, write its function in a module here, with a `json` option, and give its result a view
in `views`. Its docstring is its help. Import nothing slow at the top: `--help` loads every module.
"""

from importlib import import_module
from pkgutil import iter_modules

from cyclopts import App, Parameter


def _version() -> str:
    from importlib.metadata import version

    return f"duologue {version('duologue')}"


app = App(
    name="duologue",
    help="Train and test dialogue agents against simulated users.",
    version=_version,
    default_parameter=Parameter(negative=()),
)

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
