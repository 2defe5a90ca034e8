"""Recipes: TOML files whose tables are stages, in order, and whose plain keys all stages share."""

import pkgutil
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from limner.data.text import read_lines
from limner.errors import InputError, UsageError, one_line, suggestion
from limner.training.stage import Stage

Recipe = dict[str, Stage]
Table = dict[str, Any]

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("recipes").glob("*.toml"))}
KINDS = {
    "caption-adapter": "limner.training.stages.caption_adapter:CaptionAdapter",
    "clue-vectors": "limner.training.stages.clue_vectors:ClueVectors",
    "decoder-tables": "limner.training.stages.decoder_tables:DecoderTables",
    "decoder-tuning": "limner.training.stages.decoder_tuning:DecoderTuning",
    "extended-pairs": "limner.training.stages.extended_pairs:ExtendedPairs",
    "figure-features": "limner.training.stages.figure_features:FigureFeatures",
    "image-features": "limner.training.stages.image_features:ImageFeatures",
    "layer-probe": "limner.training.stages.layer_probe:LayerProbe",
    "multi-adversarial": "limner.training.stages.multi_adversarial:MultiAdversarial",
    "neural-language-model": "limner.training.stages.neural_language_model:NeuralLanguageModel",
    "ngram-model": "limner.training.stages.ngram_model:NgramModel",
    "pair-vectors": "limner.training.stages.pair_vectors:PairVectors",
    "parallel-text": "limner.training.stages.parallel_text:ParallelText",
    "phrase-hashes": "limner.training.stages.phrase_hashes:PhraseHashes",
    "phrase-pairs": "limner.training.stages.phrase_pairs:PhrasePairs",
    "poem-adapter": "limner.training.stages.poem_adapter:PoemAdapter",
    "poem-corpus": "limner.training.stages.poem_corpus:PoemCorpus",
    "poem-critics": "limner.training.stages.poem_critics:CriticTraining",
    "poem-generator": "limner.training.stages.poem_generator:PoemGenerator",
    "poem-verdicts": "limner.training.stages.poem_verdicts:PoemVerdicts",
    "poem-policy": "limner.training.stages.poem_policy:PoemPolicy",
    "poem-sampling": "limner.training.stages.poem_sampling:PoemSampling",
    "poetic-symbols": "limner.training.stages.poetic_symbols:PoeticSymbols",
    "rerank-tuning": "limner.training.stages.rerank_tuning:RerankTuning",
    "scored-lists": "limner.training.stages.scored_lists:ScoredLists",
    "search": "limner.training.stages.search:Search",
    "sense-vectors": "limner.training.stages.sense_vectors:SenseVectors",
    "sentence-vectors": "limner.training.stages.sentence_vectors:SentenceVectors",
    "seq2seq": "limner.training.stages.seq2seq:Seq2Seq",
    "siglip-coupling": "limner.training.stages.siglip_coupling:SiglipCoupling",
    "source-vectors": "limner.training.stages.source_vectors:SourceVectors",
    "symbol-networks": "limner.training.stages.symbol_networks:SymbolNetworkTuning",
    "tile-features": "limner.training.stages.tile_features:TileFeatures",
    "translation-adapter": "limner.training.stages.translation_adapter:TranslationAdapter",
    "visual-poetic": "limner.training.stages.visual_poetic:VisualPoetic",
    "word-alignment": "limner.training.stages.word_alignment:WordAlignment",
}


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    table = _read(name, Path(), ())
    for override in overrides:
        table = _override(table, _parse_override(override))
    shared = {key: value for key, value in table.items() if not isinstance(value, dict)}
    stages = {key: value for key, value in table.items() if isinstance(value, dict)}
    if not stages:
        raise UsageError(f"{name} has no stages")
    kinds = {key: _kind(key, stages) for key in stages}
    known = {field for kind in kinds.values() for field in kind.model_fields}
    for key in shared.keys() - known:
        raise UsageError(f"no stage has the setting {key}; {suggestion(key, known)}")
    recipe: Recipe = {}
    for key, kind in kinds.items():
        inherited = {field: shared[field] for field in shared.keys() & kind.model_fields.keys()}
        stage = _validate(key, kind, inherited | stages[key])
        for needed in set(stage.needs()) - recipe.keys():
            raise UsageError(f"stage {key} needs a stage named {needed} before it")
        recipe[key] = stage
    return recipe


def _read(name: str, beside: Path, seen: tuple[Path, ...]) -> Table:
    path = BUILT_IN.get(name, beside / name).resolve()
    if not path.is_file():
        raise UsageError(f"{name} is neither a file nor a built-in recipe; {suggestion(name, BUILT_IN)}")
    if path in seen:
        raise UsageError(f"{name} extends itself")
    try:
        own = tomllib.loads("".join(read_lines(path)))
    except InputError as error:
        raise UsageError(str(error)) from error
    except ValueError as error:
        raise UsageError(f"{name} is not valid TOML: {one_line(error)}") from error
    parents = own.pop("extends", [])
    table: Table = {}
    for parent in parents if isinstance(parents, list) else [parents]:
        table = _merge(table, _read(str(parent), path.parent, (*seen, path)))
    for key, stage in own.items():
        if isinstance(stage, dict) and "extends" in stage:
            parent, _, borrowed = str(stage.pop("extends")).rpartition(":")
            stages = _read(parent, path.parent, (*seen, path)) if parent else {}
            if not isinstance(stages.get(borrowed), dict):
                raise UsageError(f"{key}.extends takes RECIPE:STAGE; {suggestion(borrowed, stages)}")
            own[key] = _merge(stages[borrowed], stage)
    return _merge(table, own)


def _merge(old: Table, new: Table) -> Table:
    merged = dict(old)
    for key, value in new.items():
        both_tables = isinstance(value, dict) and isinstance(old.get(key), dict)
        merged[key] = _merge(old[key], value) if both_tables else value
    return merged


def _override(table: Table, change: Table) -> Table:
    """A shared key set on the command line also replaces what a stage says for itself."""
    shared = {key for key, value in change.items() if not isinstance(value, dict)}
    return _merge(
        {
            name: {key: each for key, each in value.items() if key not in shared}
            if isinstance(value, dict)
            else value
            for name, value in table.items()
        },
        change,
    )


def _parse_override(override: str) -> Table:
    key, equals, text = override.partition("=")
    if not equals:
        raise UsageError(f"--set takes KEY=VALUE, not {override!r}")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # a bare word needs no quotes
    for part in reversed(key.strip().split(".")):
        value = {part: value}
    return dict(value)


def _kind(name: str, stages: dict[str, Table]) -> type[Stage]:
    if not name.replace("-", "_").isidentifier():
        raise UsageError(f"a stage's name takes letters, digits, - and _ only, not {name!r}")
    if "kind" not in stages[name]:
        real = [key for key, stage in stages.items() if "kind" in stage]
        # `--set pictures.folder=x` makes a table that looks like a stage.
        if owners := [key for key in real if name in _kind(key, stages).model_fields]:
            setting = ".".join([name, *list(stages[name])[:1]])
            meant = " or ".join(f"{owner}.{setting}" for owner in owners)
            raise UsageError(f"{name} is a setting, not a stage; did you mean {meant}?")
        raise UsageError(f"stage {name} has no kind" + (f"; {suggestion(name, real)}" if real else ""))
    kind = str(stages[name]["kind"])
    try:
        found = pkgutil.resolve_name(kind if ":" in kind else KINDS[kind])
    except (KeyError, ImportError, AttributeError, ValueError) as error:
        hint = one_line(error) if ":" in kind else suggestion(kind, KINDS)
        raise UsageError(f"{name}.kind: there is no {kind}; {hint}") from error
    if not (isinstance(found, type) and issubclass(found, Stage)):
        raise UsageError(f"{name}.kind: {kind} is not a subclass of Stage")
    return found


def _validate(name: str, kind: type[Stage], settings: Table) -> Stage:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        # A mistyped key also leaves the right one missing; the typo is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        place = [str(part) for part in first["loc"]]
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            owner: Any = kind
            for part in place[:-1]:
                owner = owner.model_fields[part].annotation if issubclass(owner, BaseModel) else owner
            problem = f"no such setting; {suggestion(place[-1], owner.model_fields)}"
        raise UsageError(f"{'.'.join([name, *place])}: {problem}") from error
