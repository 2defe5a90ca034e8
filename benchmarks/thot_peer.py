"""Thot's phrase-based system, in an environment with `sil-machine[thot]`, on files that phrases.py wrote.

python thot_peer.py FOLDER train|decode
"""

import json
import sys
import time
from pathlib import Path

from machine.corpora import TextFileTextCorpus
from machine.translation.thot import ThotSmtModel, ThotSmtModelTrainer

folder, job = Path(sys.argv[1]), sys.argv[2]
config = folder / "smt.cfg"
if job == "train":
    config.write_text("-tm tm/src_trg\n-lm lm/trg.lm\n")
    source, target = (TextFileTextCorpus(folder / f"{lang}/train.txt") for lang in ("en", "de"))
    started = time.perf_counter()
    with ThotSmtModelTrainer("hmm", source.align_rows(target), config) as trainer:
        trainer.train()
        trainer.save()
    measured = {"seconds": round(time.perf_counter() - started)}
else:
    # Its C++ decoder alone, on all cores, without the Python that aligns each result.
    decoder = (model := ThotSmtModel("hmm", config))._get_decoder()
    lines = (folder / "test.txt").read_text(encoding="utf-8").splitlines()
    started = time.perf_counter()
    outputs = [list(each.target) for each in decoder.translate_batch(lines)]
    measured = {"speed": len(lines) / (time.perf_counter() - started), "outputs": outputs}
(folder / f"{job}.json").write_text(json.dumps(measured))
