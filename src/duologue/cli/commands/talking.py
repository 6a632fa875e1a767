"""Talking to a system, here or over HTTP."""

from typing import Annotated

from cyclopts import Parameter

import duologue
from duologue.cli import options as o
from duologue.cli import terminal
from duologue.cli.commands import app
from duologue.cli.reply import Exit, Reply

_Domain = Annotated[
    str | None, Parameter(metavar="DOMAIN", help="The system's domain. A chat model needs none.")
]


@app.command
def chat(
    *,
    domain: _Domain = None,
    system: o.System = "rule",
    show: bool = False,
    wav: Annotated[list[str] | None, Parameter(metavar="FILE")] = None,
    speak: o.OptionalFolder = None,
    whisper: Annotated[str | None, Parameter(metavar="MODEL")] = None,
    voice: Annotated[str | None, Parameter(metavar="NAME")] = None,
    save: o.OptionalFile = None,
    reader: o.Reader = None,
    writer: o.Writer = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Talk to a system. Type /help for what else you can do.

    Args:
        show: Show the acts and the state at every turn.
        wav: Say what this recording says, in place of typing. Repeat it for several turns.
        speak: Also write each reply as a WAV file in this folder.
        whisper: The model that hears recordings. By default, `openai/whisper-base`.
        voice: A Piper voice, by name or file. By default, `en_US-ljspeech-medium`.
        save: Write the conversation as JSON Lines.
    """
    from duologue.cli.chatting import Chatting, Sound
    from duologue.files import free_outputs

    free_outputs(save, force=force)
    sound = Sound(speak, whisper, voice, device, force)
    options = {"reader": reader, "writer": writer, "seed": seed, "threads": threads}
    conversation = duologue.chat(system, domain, device=device, **options)
    Chatting(conversation, sound, show, save).run(wav)
    dialogue = conversation.dialogue
    status = Exit.MISSED_GATE if dialogue.error else Exit.OK
    return Reply(dialogue, status, dialogue.error, (save,) if dialogue.turns else ())


@app.command
def serve(
    *,
    domain: _Domain = None,
    system: o.System = "rule",
    host: str = "127.0.0.1",
    port: int = 5005,
    reader: o.Reader = None,
    writer: o.Writer = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    json: o.Json = False,
) -> Reply:
    """Serve a system in the shape of Rasa's REST channel, until Ctrl-C.

    Args:
        host: The address to listen on. Beyond loopback, anyone who reaches it can talk.
        port: The port to listen on. 0 picks a free one.
    """
    duologue.serve(
        system,
        domain,
        host=host,
        port=port,
        ready=lambda url: terminal.tell(f"Serving at {url}/webhooks/rest/webhook"),
        reader=reader,
        writer=writer,
        seed=seed,
        threads=threads,
        device=device,
    )
    return Reply(None)
