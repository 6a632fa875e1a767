"""The options that several commands share, so that each means the same everywhere."""

from typing import Annotated

from cyclopts import Group, Parameter

_SHARED = Parameter(group=Group("Shared options", sort_key=1))
_FILE, _AGENT = Parameter(metavar="FILE"), Parameter(metavar="AGENT")
_AGENTS = Parameter(metavar="AGENT", show_default=", ".join)
_SPEC = "a name, a run folder or `file.py:Class`"

Domain = Annotated[
    str, Parameter(metavar="DOMAIN", help="A built-in domain's name, or a domain's folder.")
]
User = Annotated[str, _AGENT, Parameter(help=f"The user: {_SPEC}.")]
_BOTS = "or a bot at `rasa:URL`, `openai:MODEL@URL` or `http:URL`"
System = Annotated[str, _AGENT, Parameter(help=f"The system: {_SPEC}, {_BOTS}.")]
Users = Annotated[tuple[str, ...], _AGENTS, Parameter(help=f"A user: {_SPEC}. May be repeated.")]
Systems = Annotated[
    tuple[str, ...], _AGENTS, Parameter(help=f"A system: {_SPEC}, {_BOTS}. May be repeated.")
]
Count = Annotated[
    int | None,
    Parameter(
        name="-n",
        help="How many dialogues. By default 1,000, 100 with a remote bot, or one a goal.",
    ),
]
Goals = Annotated[str | None, _FILE, Parameter(help="Play the goals in this file.")]
Noise = Annotated[
    float, Parameter(help="The chance, from 0 to 1, that a user's act, or word, is misheard.")
]
Text = Annotated[bool, Parameter(help="Pass every act through words.", show_default=False)]
_MODEL = "`openai:MODEL@URL` or `hf:NAME`"
Reader = Annotated[
    str | None, Parameter(metavar="READER", help=f"What reads words: an `nlu` run, {_MODEL}.")
]
Writer = Annotated[
    str | None,
    Parameter(metavar="WRITER", help=f"What words acts: a wording file, a run, {_MODEL}."),
]
Errors = Annotated[
    str,
    Parameter(
        metavar="KIND", help="Noise in words: `typing`, `speech`, or a domain with hypotheses."
    ),
]
Concurrency = Annotated[
    int | None,
    Parameter(help="A bot's conversations at once. By default 64; a model's 16, and a class's 1."),
]
Timeout = Annotated[
    float | None,
    Parameter(metavar="SECONDS", help="How long a bot may take. By default 30; a model 120."),
]
Save = Annotated[str | None, _FILE, Parameter(help="Write the judged dialogues as JSON Lines.")]
Report = Annotated[str | None, _FILE, Parameter(help="Write an HTML report.")]
Folder = Annotated[str, Parameter(metavar="DIR")]
# These take their help from the command's docstring.
OptionalFile = Annotated[str | None, _FILE]
OptionalFolder = Annotated[str | None, Parameter(metavar="DIR")]
OptionalDomain = Annotated[str | None, Parameter(metavar="DOMAIN")]
Number = Annotated[int, Parameter(name="-n")]
OptionalNumber = Annotated[int | None, Parameter(name="-n")]

Seed = Annotated[int, _SHARED, Parameter(help="Decides every random choice.")]
Threads = Annotated[int | None, _SHARED, Parameter(help="By default, one for each core.")]
Ray = Annotated[
    str | None,
    _SHARED,
    Parameter(metavar="ADDRESS", help="Run on the Ray cluster at this `HOST:PORT`, or `auto`."),
]
Device = Annotated[str, _SHARED, Parameter(help="Where networks run, such as `cuda`.")]
Rules = Annotated[str, _SHARED, Parameter(help="What counts as success; see `duologue list`.")]
Force = Annotated[bool, _SHARED, Parameter(help="Replace outputs that exist.", show_default=False)]
Json = Annotated[bool, _SHARED, Parameter(help="Print one JSON document.", show_default=False)]
