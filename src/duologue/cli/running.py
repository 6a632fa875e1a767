"""From arguments to an exit status."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext

from cyclopts import CycloptsError

from duologue.cli import terminal
from duologue.cli.commands import app
from duologue.cli.documents import to_json
from duologue.cli.reply import Exit, Reply
from duologue.errors import InputError, UnreachableError, explained


def run(tokens: Sequence[str]) -> Exit:
    as_json = "--json" in tokens
    try:
        command, bound, _ = app.parse_args(tokens, print_error=False, exit_on_error=False)
        as_json = bound.arguments.get("json", False)
        with terminal.warnings_shown(), terminal.output_diverted() if as_json else nullcontext():
            reply: Reply | None = command(*bound.args, **bound.kwargs)
    except CycloptsError as error:
        place = " ".join(["duologue", *app.parse_commands(tokens)[0]])
        reply = Reply(None, Exit.BAD_INPUT, f"{str(error).strip()} See `{place} --help`.")
    except UnreachableError as error:
        reply = Reply(None, Exit.UNREACHABLE, str(error))
    except InputError as error:
        reply = Reply(None, Exit.BAD_INPUT, str(error))
    except OSError as error:
        reply = Reply(None, Exit.BAD_INPUT, explained(error))
    except KeyboardInterrupt:
        reply = Reply(None, Exit.INTERRUPTED, "Interrupted.")
    if reply is None:  # --help and --version print for themselves
        return Exit.OK
    try:
        _show(reply, as_json)
    except BrokenPipeError:
        pass  # the reader, such as `head`, has all that it wants
    except OSError as error:
        reply = Reply(None, Exit.BAD_INPUT, f"standard output: {explained(error)}")
    if reply.message:
        terminal.tell(reply.message, "" if reply.status == Exit.INTERRUPTED else "error")
    return reply.status


def _show(reply: Reply, as_json: bool) -> None:
    if as_json:
        print(to_json({"error": reply.message} if reply.result is None else reply.result))
    elif reply.result is not None:
        from duologue.cli.views import view

        terminal.show(*view(reply.result), *(f"Wrote {file}" for file in reply.written if file))
    sys.stdout.flush()
