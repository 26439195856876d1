"""The sequence parser beside JoeyNMT, with the same sizes, batches and epochs on GEO."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.speed.clock import seconds
from sempar.component import Context, TrainingData
from sempar.data.dataset import load_dataset
from sempar.generators.options import ParserOptions
from sempar.generators.parser import Parser
from sempar.languages import get_language

_HERE = Path(__file__).parent
_ENVIRONMENT = Path("runs/peer")
_SETTINGS = {"embedding": 128, "hidden": 256, "batch_size": 24, "epochs": 15, "beam": 5, "max_actions": 100}


def _peers_python() -> Path:
    python = _ENVIRONMENT / "bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", _ENVIRONMENT], check=True)
    for packages in [["-r", _HERE / "peer-requirements.txt"], ["--no-deps", "joeynmt==2.3.0"]]:
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True, stdout=sys.stderr)
    return python


def compare() -> dict:
    """Examples and utterances a second, on one thread."""
    data, language, python = load_dataset("geo"), get_language("text"), _peers_python()
    texts = [language.read(example.utterance) for example in data.test]
    job = _SETTINGS | {
        "train": [
            (language.read(each.utterance).words, language.tokens(each.program)) for each in data.train
        ],
        "test": [text.words for text in texts],
    }
    theirs = subprocess.check_output([python, "-I", _HERE / "joey.py"], input=json.dumps(job), text=True)
    options = ParserOptions(kind="sequence", copying=False, min_count=1, **_SETTINGS)
    ours = Parser.train(Context(language), options, TrainingData(data.train)).transducer
    searching = seconds(lambda: ours.search(texts, options.beam, options.max_actions), 3)
    return {
        "sempar": {
            "training": len(data.train) / statistics.median(epoch["seconds"] for epoch in ours.curve),
            "search": len(texts) / searching,
        },
        "joeynmt": json.loads(theirs),
    }
