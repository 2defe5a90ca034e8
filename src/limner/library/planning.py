"""What a photo still needs, judged for each store, field and language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from limner.library.stores import Store
from limner.photos.entries import DEFAULT, Entries, Entry, Field, Slot, digest
from limner.translation.language import OTHER, language_of

MAX_ALT = 250  # characters, by IPTC's standard
COPY = "copy"  # in place of a model's name


@dataclass(frozen=True)
class Policy:
    fields: tuple[Field, ...]
    langs: tuple[str, ...]
    refresh: bool = False
    overwrite: bool = False


@dataclass
class Plan:
    changes: dict[Store, dict[Slot, Slot]] = field(default_factory=dict)  # what to write, from which value
    values: Entries = field(default_factory=dict)  # those that need no model
    generate: set[Slot] = field(default_factory=set)
    translate: set[Slot] = field(default_factory=set)
    caption: str = ""  # the person's, to translate
    sources: dict[Field, str] = field(default_factory=dict)  # digests of a person's texts
    untranslatable: bool = False


def make_plan(policy: Policy, held: Mapping[Store, Entries], seen: Sequence[Entries]) -> Plan:
    """`held` is what the stores to write to have now; `seen` is every text of the photo, by precedence."""
    plan = Plan()
    for name in policy.fields:
        personal = _personal(name, seen)
        plan.sources[name] = digest(personal.get("en") or personal[DEFAULT]) if DEFAULT in personal else ""
        if policy.overwrite or _was_overwritten(name, plan.sources[name], seen):
            personal = {}
        for store, entries in held.items():
            langs = [*policy.langs, *([DEFAULT, *personal] if store.is_xmp else [])]
            for slot in (Slot(name, lang) for lang in dict.fromkeys(langs)):
                stands_in = slot.lang == DEFAULT and DEFAULT not in personal
                value = Slot(name, _default(policy.langs)) if stands_in else slot
                is_due = (store.is_xmp or name != "alt") and _is_due(
                    policy, entries.get(slot), personal.get(slot.lang)
                )
                if is_due and _provide(plan, policy, value, personal, seen):
                    plan.changes.setdefault(store, {})[slot] = value
    return plan


def finish(plan: Plan, made: Mapping[Slot, Entry]) -> dict[Store, Entries]:
    """What to write where, given what the models made."""
    values = plan.values | {
        slot: replace(entry, source=plan.sources[slot.field]) for slot, entry in made.items()
    }
    values |= {
        slot: replace(each, text=shorten(each.text))
        for slot, each in values.items()
        if slot.field == "alt" and each.origin != "person"
    }
    return {
        store: {slot: values[value] for slot, value in slots.items()} for store, slots in plan.changes.items()
    }


def shorten(text: str) -> str:
    """To the last clause that fits, or failing that the last word."""
    if len(text) <= MAX_ALT:
        return text
    start = text[: MAX_ALT - 1]
    cut = start.rfind(", ")
    return (start[:cut] if cut > MAX_ALT // 2 else start.rpartition(" ")[0] or start).rstrip(" ,;:.") + "."


def _default(langs: Sequence[str]) -> str:
    return "en" if "en" in langs else langs[0]


def _personal(name: Field, seen: Sequence[Entries]) -> dict[str, str]:
    """A person's texts by language. Limner's copies count only where their original has gone."""
    theirs = [
        (slot.lang, each)
        for entries in seen
        for slot, each in entries.items()
        if slot.field == name and each.origin == "person"
    ]
    theirs = [(lang, each) for lang, each in theirs if not each.model] or theirs
    texts: dict[str, str] = {}
    for lang, each in theirs:
        texts.setdefault(lang, each.text)
    if DEFAULT in texts and list(texts.values()).count(texts[DEFAULT]) == 1:
        texts.setdefault(language_of(texts[DEFAULT]), texts[DEFAULT])
    elif "en" in texts or (texts and not _has_generated(name, seen)):
        texts.setdefault(DEFAULT, texts.get("en") or next(iter(texts.values())))
    return {lang: text for lang, text in texts.items() if lang != OTHER}


def _has_generated(name: Field, seen: Sequence[Entries]) -> bool:
    """If so, a person's German is a correction of one language, and not the photo's own caption."""
    slots = Slot(name, "en"), Slot(name, DEFAULT)
    return any(slot in entries and entries[slot].origin == "generated" for entries in seen for slot in slots)


def _was_overwritten(name: Field, source: str, seen: Sequence[Entries]) -> bool:
    """Once told to replace a person's text, Limner does not bring it back from where it still stands."""
    made = (
        each
        for entries in seen
        for slot, each in entries.items()
        if slot == Slot(name, DEFAULT) or slot.field == name != "alt"
    )
    return bool(source) and any(each.origin == "generated" and each.source == source for each in made)


def _is_due(policy: Policy, present: Entry | None, personal: str | None) -> bool:
    if present is None or policy.overwrite:
        return True
    if not present.model:
        return False
    if personal is not None:  # Limner's text must not stand in front of it
        return digest(present.text) != digest(personal)
    return policy.refresh


def _provide(
    plan: Plan, policy: Policy, slot: Slot, personal: Mapping[str, str], seen: Sequence[Entries]
) -> bool:
    """Find or order the text for a slot. False if there can be none."""
    source = plan.sources[slot.field]
    # What another store has is used again, so that a kill between two stores leaves them agreeing.
    earlier = [
        e for entries in seen if (e := entries.get(slot)) and e.origin != "person" and e.source == source
    ]
    if slot.lang in personal:
        plan.values[slot] = Entry(personal[slot.lang], "person", COPY, source)
    elif earlier and not (policy.refresh or policy.overwrite):
        plan.values[slot] = earlier[0]
    elif DEFAULT not in personal or slot.field != "caption":
        plan.generate.add(slot)
    elif "en" in personal:
        plan.translate.add(slot)
        plan.caption = personal["en"]
    else:
        plan.untranslatable = True
        return False
    return True
