import gzip
import json
import re
from pathlib import Path

import duologue

MANUAL = Path(__file__).resolve().parents[2] / "docs/corpora.md"


def test_the_dialogue_in_the_manual_passes(tmp_path):
    example = json.loads(re.search("```json(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1])
    file = tmp_path / "train.jsonl.gz"
    file.write_bytes(gzip.compress(json.dumps(example).encode()))
    assert duologue.judge(file, domain="cafes").success == 1
