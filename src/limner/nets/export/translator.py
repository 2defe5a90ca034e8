"""A T5, Marian or NLLB translator for CTranslate2 at int8, with its adapter merged."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2.converters import TransformersConverter
from ctranslate2.specs.model_spec import NumpyVariable, visit_spec
from langcodes import Language, standardize_tag, tag_is_valid
from transformers import AutoConfig, AutoTokenizer

from limner.data import CORPUS
from limner.data.parallel import read_pairs
from limner.nets.adapters import merge_adapter
from limner.nets.balance import balance
from limner.nets.padding import IGNORED, pad
from limner.nets.t5 import PAD, load_t5
from limner.runtime.tensors import read_notes
from limner.runtime.translator_card import PIECES, Card


class _Converter(TransformersConverter):  # type: ignore[misc]
    def __init__(self, base: Path, model: Any) -> None:
        super().__init__(str(base))
        self._loaded = model

    def load_model(self, *arguments: Any, **options: Any) -> Any:
        return self._loaded or super().load_model(*arguments, **options)

    def write(self, folder: Path) -> None:
        """The steps of `convert`, with one more for a checkpoint that is no T5."""
        spec = self._load()
        spec.validate()
        spec.optimize("int8")
        if not self._loaded:
            visit_spec(spec, _spare_a_bit)
        folder.mkdir()
        spec.save(str(folder))


def _spare_a_bit(layer: Any, path: str, scale: Any) -> None:
    """On x86 processors without VNNI, sums of full 8-bit products saturate.

    T5 is measured to be unharmed; a Marian or NLLB could write wrong words, so theirs keep seven bits.
    """
    if path.endswith("weight_scale") and not isinstance(scale, str):
        layer.weight = NumpyVariable(np.rint(layer.weight.numpy() / 2).astype(np.int8))
        layer.weight_scale = NumpyVariable(scale.numpy() / 2)


def export(base: Path, adapter: Path | None, out: Path) -> None:
    config = AutoConfig.from_pretrained(base)
    if config.model_type not in ("t5", "marian", "m2m_100"):
        raise ValueError(f"it is a {config.model_type} model, and translating takes a Marian, NLLB or T5 one")
    tokenizer, model = AutoTokenizer.from_pretrained(base), None
    if config.model_type == "marian":
        card = _marian(base, tokenizer)
        shutil.copyfile(base / PIECES, out / PIECES)
    else:
        card = _t5(config, tokenizer, adapter) if config.model_type == "t5" else _nllb(tokenizer)
        tokenizer.backend_tokenizer.save(str(out / "tokenizer.json"))
    if config.model_type == "t5":
        model = load_t5(base, torch.float32)
        if adapter:
            merge_adapter(model, adapter)
        balance(model, lambda: model(**_sample(tokenizer, card)))
    _Converter(base, model).write(out / "model")
    if card.short_vocabulary:  # a vocabulary map whose one line, having no key, holds for every sentence
        (out / "model/vmap.txt").write_text(f"\t{' '.join(card.short_vocabulary)}\n", encoding="utf-8")
    replace(card, aliases=_aliases(list(card.targets))).write(out)


def _t5(config: Any, tokenizer: Any, adapter: Path | None) -> Card:
    tasks = getattr(config, "task_specific_params", None) or {}
    prefixes = {
        name[18:]: task["prefix"] for name, task in tasks.items() if name.startswith("translation_en_to_")
    }
    notes = read_notes(adapter) if adapter else {}
    if adapter:
        prefixes = {notes["target"]: notes.get("prefix") or prefixes[notes["target"]]}
    if not prefixes:
        raise ValueError("its config.json names no translation_en_to_ task under task_specific_params")
    card = Card("en", {code: (tokenizer.tokenize(prefix.strip()), []) for code, prefix in prefixes.items()})
    if not adapter:
        return card
    pieces = tokenizer.convert_ids_to_tokens(notes.get("pieces", []))
    return replace(card, slot="<extra_id_{}>", experience=notes.get("experience"), short_vocabulary=pieces)


def _marian(base: Path, tokenizer: Any) -> Card:
    """One that has several targets is told which by a token such as >>fra<<."""
    settings = json.loads((base / "tokenizer_config.json").read_text(encoding="utf-8"))
    source, target = (settings.get(f"{side}_lang") for side in ("source", "target"))
    tokens = [token for token in tokenizer.get_vocab() if re.fullmatch(r">>\w+<<", token)]
    if not (source and (target or tokens)):
        raise ValueError("its tokenizer_config.json does not give source_lang and target_lang")
    targets: dict[str, tuple[list[str], list[str]]] = {token[2:-2]: ([token], []) for token in tokens}
    return Card("en" if source == "eng" else source, targets or {target: ([], [])})


def _nllb(tokenizer: Any) -> Card:
    codes = [token for token in tokenizer.get_vocab() if re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", token)]
    if "eng_Latn" not in codes:
        raise ValueError("its tokenizer has no eng_Latn, so it is no NLLB model")
    return Card("en", {code: (["eng_Latn"], [code]) for code in codes if code != "eng_Latn"})


def _aliases(codes: list[str]) -> dict[str, str]:
    """The usual short tag for each code: es for spa_Latn, zh for zho_Hans, zh-hant for zho_Hant."""
    aliases = {}
    for code in filter(tag_is_valid, sorted(codes)):
        tag = Language.get(standardize_tag(code, macro=True))
        aliases[str(tag).lower()] = code
        if tag.script in (None, Language.make(tag.language).maximize().script):
            aliases[str(tag.language)] = code
    return aliases


def _sample(tokenizer: Any, card: Card) -> dict[str, torch.Tensor]:
    """A few of the project's own sentences, to see which channels run large."""
    target = "fr" if list(card.targets) == ["fr"] else "de"
    pairs = read_pairs(CORPUS / "everyday", "en", target)[::100]
    opening = tokenizer.convert_tokens_to_ids(next(iter(card.targets.values()))[0])
    sources = pad([opening + tokenizer.encode(source) for source, _ in pairs], PAD)
    labels = pad([tokenizer.encode(text) for _, text in pairs], IGNORED)
    return {"input_ids": sources, "attention_mask": sources != PAD, "labels": labels}
