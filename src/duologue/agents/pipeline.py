"""A policy with the reader and the writer that were tuned with it."""

from duologue.agents.registry import Hardware
from duologue.agents.systems.policy import PolicyPlayer, load_policy
from duologue.domain.schema import Domain
from duologue.language import neural_writer
from duologue.language.protocols import Reader, Writer
from duologue.language.reading import trained
from duologue.nn.policies import Policy
from duologue.runs.folder import Run


class PipelinePlayer(PolicyPlayer):
    """Its writer reads nothing back, since a system cannot borrow its user's reader."""

    in_words = True

    def __init__(self, reader: Reader, policy: Policy, writer: Writer, hardware: Hardware) -> None:
        super().__init__(policy, hardware)
        self.own_reader, self.own_writer = reader, writer


def load(run: Run, domain: Domain, hardware: Hardware) -> PipelinePlayer:
    reader = trained.load(run, domain, hardware)
    writer = neural_writer.load(run.folder, domain, hardware, read_back=False)
    return PipelinePlayer(reader, load_policy(run, domain), writer, hardware)
