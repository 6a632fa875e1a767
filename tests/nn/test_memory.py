import numpy as np
import pytest
import torch

from duologue.nn.memory import Memory
from duologue.nn.sequences.batches import Padded

BAGS = [[4, 5], [6], [7, 4, 4], [8], [5, 9]]
COUNTS = np.array([3, 2])


@pytest.mark.parametrize("tied", [False, True])
def test_a_batch_reads_as_the_formula_does_one_query_at_a_time(tied):
    torch.manual_seed(0)
    memory, query = Memory(10, 4, hops=2, tied=tied, ages=2), torch.randn(2, 2, 4)
    layout = Padded(torch.zeros(2, 3, dtype=torch.long), COUNTS)
    cells = layout.spread(memory.embed(Padded.of(BAGS, "cpu")))
    seen = torch.tensor([[0, 3], [1, 2]])
    ages = seen[..., None] - 1 - torch.arange(3)
    reading = memory(query, cells, ages >= 0, ages)

    tables = memory.embed.weight.split(4, -1)
    for row, bags in enumerate((BAGS[:3], BAGS[3:])):
        for place, count in enumerate(seen[row].tolist()):
            expected = query[row, place]
            for hop in range(2 if count else 0):
                keys, values = (
                    torch.stack(
                        [
                            tables[k][bag].sum(0) + memory.times[k, min(count - 1 - cell, 1)]
                            for cell, bag in enumerate(bags[:count])
                        ]
                    )
                    for k in ((0, 0) if tied else (hop, hop + 1))
                )
                expected = expected + memory.carry((keys @ expected).softmax(0) @ values)
            assert torch.allclose(reading.query[row, place], expected, atol=1e-5)
