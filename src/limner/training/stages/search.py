"""The search settings of a trained network, with its length penalty chosen on the validation split."""

import logging

from pydantic import Field, NonNegativeFloat, PositiveInt

from limner.nets.seq2seq.system import System
from limner.runtime.runs import NETWORK, SEARCH
from limner.training.stage import Stage, Workspace
from limner.training.stages.parallel_text import Prepared
from limner.training.stages.seq2seq import Validation

log = logging.getLogger(__name__)


class Search(Stage):
    corpus: str = "corpus"
    model: str = "model"
    beam: PositiveInt = 12
    # A hypothesis' log chance is divided by its length to this power.
    length_penalties: list[NonNegativeFloat] = Field(default=[1.0], min_length=1)

    products = (SEARCH,)

    def needs(self) -> list[str]:
        return [self.corpus, self.model]

    def run(self, workspace: Workspace) -> None:
        corpus = Prepared.load(workspace.earlier[self.corpus])
        system = System.load(workspace.earlier[self.model] / NETWORK, corpus.segmenter, trust_code=True)
        bank = system.bank(workspace.data, corpus.validation_name, corpus.validation.pictures)
        validation = Validation.of(system, corpus.validation, bank, corpus.segmenter.source is None)
        found = validation.search(system, self.beam)
        outputs = {penalty: validation.outputs(system, found, penalty) for penalty in self.length_penalties}
        scores = {penalty: validation.bleu(system, texts) for penalty, texts in outputs.items()}
        best = max(scores, key=scores.__getitem__)
        log.info("validation: bleu %.2f with beam %d and length penalty %g", scores[best], self.beam, best)
        workspace.write_validation(outputs[best])
        chosen = {"beam": self.beam, "length_penalty": best, "validation_bleu": scores}
        workspace.write_json(SEARCH, chosen)
