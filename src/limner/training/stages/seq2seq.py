"""Training a translation or captioning network from a prepared corpus, with early stopping on BLEU."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import set_seed
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from limner.data.masking import nouns_and_colours
from limner.data.segmenter import END, UNKNOWN
from limner.data.splits import Layout, Split
from limner.errors import InputError, UsageError
from limner.evaluation.metrics import METRICS, Texts
from limner.nets.hardware import best_device
from limner.nets.loss import head_loss
from limner.nets.pictures import NO_PICTURE, Bank, Pictures
from limner.nets.seq2seq.architecture import Architecture, Rate, Sizes
from limner.nets.seq2seq.decoding import Ensemble, choose
from limner.nets.seq2seq.fusion import find_fusion
from limner.nets.seq2seq.inputs import Lines, shift
from limner.nets.seq2seq.network import Source
from limner.nets.seq2seq.system import System, build, by_item
from limner.nets.weights import load_weights
from limner.runtime.beam import Hypothesis
from limner.runtime.runs import NETWORK
from limner.training.loop import Loop, Task, Update, fit
from limner.training.optimiser import Optimiser
from limner.training.stage import Stage, Workspace
from limner.training.stages.parallel_text import Prepared


@dataclass(frozen=True)
class Batch:
    source: Source
    previous: torch.Tensor
    wanted: torch.Tensor


@dataclass(frozen=True)
class Validation:
    """The validation split, ready for a system. One that needs a picture skips the items without."""

    split: Split
    lines: Lines

    @classmethod
    def of(cls, system: System, split: Split, bank: Bank | None, pictured_only: bool) -> Validation:
        if bank and pictured_only:
            items = [item for item, row in enumerate(bank.rows) if row != NO_PICTURE]
            if not items:
                raise InputError("no line of the validation split has a picture")
            split, bank = split.only(items), bank.of(items)
        return cls(split, system.lines(split.sources, bank))

    def search(self, system: System, beam: int) -> list[list[list[Hypothesis]]]:
        return by_item(Ensemble([system.network]).search([self.lines], beam), self.split.sources)

    def outputs(self, system: System, found: list[list[list[Hypothesis]]], penalty: float = 1) -> list[str]:
        return [system.segmenter.decode(choose(beams, penalty).tokens) for beams in found]

    def bleu(self, system: System, outputs: list[str]) -> float:
        return METRICS["bleu"](Texts(outputs, self.split.references, system.segmenter.target)).value


def open_banks(pictures: Pictures, data: Path, corpus: Prepared) -> tuple[Bank, Bank]:
    """The features of the training pairs, and of the validation items."""
    root, names = Layout.find(data).root, [pair.picture for pair in corpus.pairs]
    training = pictures.open(root, corpus.train_name, names, training=True)
    if set(training.rows) == {NO_PICTURE}:
        cause = f"no file lists its pictures; name each line's in {corpus.train_name}.images"
        if first := next(filter(None, names), None):
            place = root / (pictures.ids or pictures.folder).replace("{split}", corpus.train_name)
            cause = f"none of the listed pictures, such as {first}, is in {place}"
        raise InputError(f"this recipe needs pictures, but for the split {corpus.train_name} {cause}")
    return training, pictures.open(root, corpus.validation_name, corpus.validation.pictures)


class Seq2Seq(Architecture, Stage):
    corpus: str = "corpus"
    start_from: str | None = None  # an earlier stage, whose weights this one takes over
    pictures: Pictures = Pictures()  # read only with a fusion, or by a captioner
    captioner: bool = False  # the corpus has no source language
    pictured_only: bool = False  # leave out the lines with no picture
    mask: bool = False  # hide the source's nouns and colours, in training and in use
    smoothing: float = Field(default=0.1, ge=0, lt=1)
    word_dropout: Rate = 0.0  # the share of the decoder's input that is made unknown
    validation_beam: PositiveInt = 1
    seed: NonNegativeInt = 1
    loop: Loop = Loop()
    optimiser: Optimiser = Optimiser()

    products = (NETWORK,)
    teamwork = True

    @field_validator("fusion")
    @classmethod
    def _fusion_exists(cls, name: str) -> str:
        if name != "none":
            find_fusion(name)
        return name

    @property
    def looks(self) -> bool:
        return self.captioner or self.fusion != "none"

    def needs(self) -> list[str]:
        return [self.corpus, *filter(None, [self.start_from])]

    def inputs(self, data: Path) -> list[str | Path]:
        return self.pictures.inputs(Layout.find(data).root) if self.looks else []

    def run(self, workspace: Workspace) -> None:
        task, system = self.task(workspace)
        fit(task, self.loop, workspace.folder, self.seed, workspace.team)
        if workspace.team.leads:
            system.save(workspace.folder / NETWORK)

    def _system(self, workspace: Workspace, corpus: Prepared, bank: Bank | None) -> System:
        segmenter = corpus.segmenter
        if self.captioner != (segmenter.source is None):
            raise UsageError('captioner = true goes with a corpus whose source is "", and only with that')
        if self.mask and segmenter.source != "en":
            raise UsageError("mask knows English nouns only")
        sizes = Sizes(
            source_tokens=0 if self.captioner else len(segmenter.source_tokens),
            target_tokens=len(segmenter.target_tokens),
            joint=segmenter.pieces is not None,
            regions=bank.regions.shape[-1] if bank else 0,
            pooled=bank.pooled.shape[-1] if bank else 0,
        )
        set_seed(self.seed)
        network = build(Architecture(**self.model_dump(include=set(Architecture.model_fields))), sizes)
        if self.start_from:
            load_weights(network, workspace.earlier[self.start_from] / NETWORK, partly=True)
        masked = nouns_and_colours() if self.mask else frozenset()
        return System(network, segmenter, self.pictures if bank else None, masked)

    def task(self, workspace: Workspace) -> tuple[Task[Batch], System]:
        corpus = Prepared.load(workspace.earlier[self.corpus])
        bank, validation_bank = (
            open_banks(self.pictures, workspace.data, corpus) if self.looks else (None, None)
        )
        system, pairs = self._system(workspace, corpus, bank), corpus.pairs
        pictured_only = self.pictured_only or self.captioner
        if bank and pictured_only:
            kept = [line for line, row in enumerate(bank.rows) if row != NO_PICTURE]
            pairs, bank = [pairs[line] for line in kept], bank.of(kept)
        sources = Lines([system.encode(pair.source) for pair in pairs], bank)
        targets = [system.segmenter.encode_target(pair.target) for pair in pairs]
        validation = Validation.of(system, corpus.validation, validation_bank, pictured_only)
        network, device = system.network, best_device()

        def collate(lines: list[int], rng: np.random.Generator) -> Batch:
            previous, wanted = shift([targets[line] for line in lines], device)
            if self.word_dropout:
                dropped = torch.from_numpy(rng.random(previous.shape) < self.word_dropout)
                dropped = dropped.to(device, non_blocking=True)
                previous = previous.masked_fill(dropped & (previous > END), UNKNOWN)
            return Batch(sources.batch(lines, device), previous, wanted)

        def objective(batch: Batch) -> torch.Tensor:
            return head_loss(
                network(batch.source, batch.previous), network.head, batch.wanted, self.smoothing
            )

        def validate() -> dict[str, float]:
            outputs = validation.outputs(system, validation.search(system, self.validation_beam))
            return {"bleu": validation.bleu(system, outputs)}

        return Task(
            models={"network": network},
            updates=[Update("network", objective, self.optimiser)],
            lengths=list(map(len, targets)),
            ties=list(map(len, sources.tokens)),
            collate=collate,
            validate=validate,
            metric="bleu",
        ), system
