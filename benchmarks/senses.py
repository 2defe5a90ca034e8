"""Whether the picture chooses the right sense, yields to the sentence, and otherwise leaves things alone."""

import json
import re
from pathlib import Path

import limner
from limner.data.captions import read_captioned
from limner.data.parallel import side
from limner.evaluation.bleu import bleu
from limner.translation.lexicon import built_in_lexicon

SETS = Path(__file__).with_name("sets")
_PLAIN = str.maketrans({"ä": "a", "ö": "o", "ü": "u", "œ": "oe", "ß": "ss"})


def has(text: str, lemmas: list[str]) -> bool:
    """In any case or inflection, or inside a compound. It shares no code with the translator's own check."""
    plain = text.lower().translate(_PLAIN)
    return any(
        re.search(r"[sx]?[ -]".join(map(re.escape, each.lower().translate(_PLAIN).split())), plain)
        for each in lemmas
    )


def measure(data: Path, out: Path) -> dict:
    senses = [json.loads(line) for line in (data / "senses/senses.jsonl").read_text("utf-8").splitlines()]
    for each in senses:
        each["other"] = next(other for other in senses if other["word"] == each["word"] and other is not each)
    contrary = [line.split("\t") for line in (SETS / "contrary.tsv").read_text("utf-8").splitlines()]
    unrelated = sorted((data / "photos").glob("*.jpg"))
    lexicon, words = built_in_lexicon(), {each["word"] for each in senses}
    scores: dict = {"words": len(words), "words in the lexicon": sum(map(lexicon.has_form, words))}
    rows = []
    for to in ("de", "fr"):
        translator, scored = limner.Translator(to), [each for each in senses if each[to]]

        def right(
            kind: str, cases: list[tuple[dict, str, Path | None]], to: str = to, own=translator
        ) -> list[str]:
            results = own.translate([text for _, text, _ in cases], [image for *_, image in cases])
            hits = [
                has(r.text, s[to]) and not has(r.text, s["other"][to])
                for (s, *_), r in zip(cases, results, strict=True)
            ]
            scores[f"{kind} en-{to}"] = f"{sum(hits)} of {len(hits)} ({100 * sum(hits) / len(hits):.1f}%)"
            if kind in ("right sense, with the picture", "the sentence outranks the picture"):
                rows.extend(
                    {"test": kind, "word": s["word"], "text": r.text, "right": hit}
                    for (s, *_), r, hit in zip(cases, results, hits, strict=True)
                )
            return [each.text for each in results]

        def picture(sense: dict) -> Path:
            return data / "senses" / sense["image"]

        known = (
            any(has(r.term.text, each[to]) for r in lexicon.readings(each["word"], to)) for each in scored
        )
        scores[f"senses in the lexicon en-{to}"] = f"{sum(known)} of {len(scored)}"
        right("right sense, with the picture", [(each, each["source"], picture(each)) for each in scored])
        alone = right("right sense, text alone", [(each, each["source"], None) for each in scored])
        photos = [unrelated[number % len(unrelated)] for number in range(len(scored))]
        beside = translator.translate([each["source"] for each in scored], photos)
        same = sum(text == each.text for text, each in zip(alone, beside, strict=True))
        scores[f"unchanged by an unrelated picture en-{to}"] = f"{same} of {len(alone)}"
        cases = [(senses[int(line) - 1], text) for line, text in contrary if senses[int(line) - 1][to]]
        right(
            "the sentence outranks the picture",
            [(each, text, picture(each["other"])) for each, text in cases],
        )
        scores[f"pictured test2016 BLEU en-{to}"] = _pictured(data, translator)
    (out / "senses.jsonl").write_text(
        "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8"
    )
    return scores


def _pictured(data: Path, translator: limner.Translator, split: str = "test_2016_flickr") -> dict:
    task = data / "multi30k/data/task1"
    sides = [side(task / "raw" / split, language) for language in ("en", translator.to)]
    lines = read_captioned(task / f"image_splits/{split}.txt", sides, data / "multi30k/images")
    sources, references = map(list, zip(*(each.captions for each in lines), strict=True))
    pictures = [each.picture for each in lines]
    shown = {"text alone": None, "right picture": pictures, "wrong picture": pictures[100:] + pictures[:100]}
    outputs = {
        name: [each.text for each in translator.translate(sources, images)] for name, images in shown.items()
    }
    return {"lines": len(lines)} | {
        name: round(bleu(texts, references)[0], 2) for name, texts in outputs.items()
    }
