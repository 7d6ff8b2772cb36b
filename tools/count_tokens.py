"""count_tokens.py TOKENIZER: answer each JSON list of texts with their lengths in tokens. It is built into kgen."""

import json
import sys
from pathlib import Path

from tokenizers import Tokenizer

path = Path(sys.argv[1])
if path.exists():
    tokenizer = Tokenizer.from_file(str(path / "tokenizer.json" if path.is_dir() else path))
else:
    tokenizer = Tokenizer.from_pretrained(sys.argv[1])
tokenizer = Tokenizer.from_str(json.dumps(json.loads(tokenizer.to_str()) | {"truncation": None, "padding": None}))
if hasattr(tokenizer, "compile"):  # From tokenizers 1.0 on.
    tokenizer = tokenizer.compile()
for line in sys.stdin.buffer:
    print([len(tokenizer.encode(text, add_special_tokens=False).ids) for text in json.loads(line)], flush=True)
