"""Finding the one row that a user has in mind (Dhingra et al. 2017).

Guesses go down the table, so the candidates are the matching rows below the last guess.
"""

from math import log2

from duologue.engine.codes import AT_LEAST, AT_MOST, NOTHING, UNKNOWN
from duologue.engine.jit import helper
from duologue.engine.query import violations
from duologue.engine.records import Ints
from duologue.engine.views import Frame
from duologue.engine.world import ServiceSpec


@helper
def is_guessing(service: ServiceSpec, frame: Frame) -> bool:
    """Whether the user has one row in mind, and no guess at it stands."""
    if frame.search == NOTHING or not service.tasks[frame.search].identifies:
        return False
    return frame.offered == NOTHING or frame.wants_other or frame.conflicts != 0


@helper
def candidates(tables: Ints, service: ServiceSpec, frame: Frame) -> tuple[int, int]:
    """The first, and their number. If none is left, it starts again from the top."""
    first, count = NOTHING, 0
    for start in (frame.offered + 1, 0):
        for row in range(start, service.rows):
            if not violations(tables, service, frame.query, frame.query.slots, row):
                first, count = first if count else row, count + 1
        if count:
            break
    return first, count


@helper
def information(
    tables: Ints, service: ServiceSpec, frame: Frame, slot: int, first: int, count: int
) -> float:
    """By how many bits a question about the slot is expected to lower the candidates' entropy."""
    spec, task, query = service.slots[slot], service.tasks[frame.search], frame.query
    bits, lower, known = 0.0, 0, count
    for rank in range(spec.distinct_count if count else 0):
        alike = 0
        for place in range(tables[spec.starts + rank], tables[spec.starts + rank + 1]):
            row = tables[spec.sorted_rows + place]
            alike += row >= first and not violations(tables, service, query, query.slots, row)
        if tables[spec.distinct + rank] == UNKNOWN:  # it sorts first, and is never an answer
            known -= alike
        elif alike:
            left = lower + alike if spec.match == AT_MOST else alike
            left = known - lower if spec.match == AT_LEAST else left
            bits, lower = bits + alike * log2(count / left), lower + alike
    return bits / max(count, 1) * (1.0 if task.required >> slot & 1 else task.holds[slot])
