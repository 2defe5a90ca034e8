"""Every command's options. It imports nothing heavy, so that --help is instant."""

import argparse
from pathlib import Path
from typing import Any

from limner import __version__


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="limner",
        description="Poems, descriptions and translations for your photos, on your own machine.",
    )
    parser.add_argument("--version", action="version", version=f"limner {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
        )

    repeated: dict[str, Any] = {"action": "append", "default": []}

    poem = command("poem", "write a poem for each photo")
    poem.add_argument("--form", choices=("free", "haiku", "couplet", "quatrain"), help="(default: free)")
    poem.add_argument("--width", type=int, metavar="N", help="at most N characters a line, as for a receipt")
    poem.add_argument("--card", action="store_true", help="set photo and poem as a picture, PHOTO.card.jpg")
    poem.add_argument("--lines", type=int, metavar="N", help="2 to 10 (default: 4 to 6)")
    poem.add_argument("--mood", metavar="WORD", help="instead of the mood seen in the photo")
    poem.add_argument(
        "--with", dest="including", metavar="WORD", help="a word to use; repeatable", **repeated
    )
    poem.add_argument("--avoid", metavar="WORD", help="a word not to use; repeatable", **repeated)
    poem.add_argument("--about", metavar="TEXT", help='name the subject, such as "Oma\'s garden"')
    poem.add_argument("--count", type=int, default=1, metavar="K", help="poems for each photo (default: 1)")
    poem.add_argument(
        "--candidates", type=int, metavar="N", help="drafts to choose each poem from (default: 6)"
    )
    poem.add_argument("--seed", type=int, metavar="N", help="the same seed gives the same poem")

    describe = command("describe", "describe each photo in one sentence")
    describe.add_argument(
        "--lang", metavar="en,de,fr", help="one or more languages (default: en, or the run's own)"
    )

    describe.add_argument(
        "--from",
        dest="sources",
        metavar="TEXT",
        help="an English description of the photo, to make the German or French one from; repeatable",
        **repeated,
    )

    translate = command("translate", "translate English text, a file, or standard input")
    given = translate.add_mutually_exclusive_group()
    given.add_argument("text", nargs="?", metavar="TEXT")
    given.add_argument(
        "--input", type=Path, metavar="FILE", help="text, or JSON Lines, CSV or TSV with a source column"
    )
    translate.add_argument("--to", metavar="LANG", help="de or fr, or a language of --model")
    translate.add_argument("--keep", metavar="TERM", help="a term to leave as typed; repeatable", **repeated)
    translate.add_argument(
        "--beam", type=int, metavar="N", help="beam width (default: 1; with --model, 4 or the run's own)"
    )
    translate.add_argument("--image", metavar="PATH", help="the picture that the text is about")
    translate.add_argument(
        "--glossary", type=Path, metavar="FILE", help="your own terms: CSV or TSV with source and target"
    )
    research = translate.add_argument_group("with a run trained from a corpus")
    research.add_argument(
        "--ensemble", metavar="RUN", help="decode together with --model; repeatable", **repeated
    )
    research.add_argument("--nbest", type=int, metavar="N", help="print up to N translations, with scores")
    research.add_argument(
        "--score", type=Path, metavar="FILE", help="print the log chance of each translation in FILE"
    )

    match = command("match", "find the poems in your collection that fit each photo")
    match.add_argument(
        "--poems",
        type=Path,
        required=True,
        metavar="FILE",
        help="JSON Lines or CSV with a poem column, or a folder of text files",
    )
    match.add_argument("--top", type=int, default=3, metavar="K", help="poems for each photo (default: 3)")

    for each in (poem, describe, match):
        each.add_argument("paths", nargs="+", metavar="PATH", help="a photo, or a folder of them")
    for each in (poem, describe):
        _add_keeping(each)
    checkpoints = {
        poem: ", or an instruction-tuned language model's",
        match: "",
        describe: ", or a SmolVLM",
        translate: ", or a Marian, NLLB or T5",
    }
    for each, kinds in checkpoints.items():
        others = kinds and f"{kinds} checkpoint by folder or hub name"
        each.add_argument("--model", help=f"a run made by `limner train`{others}")
        each.add_argument("--json", action="store_true", help="print one JSON object a line")

    train = command("train", "train a recipe, or resume it")
    train.add_argument(
        "recipe", metavar="RECIPE", help="a built-in recipe's name, such as poet, or a TOML file"
    )
    train.add_argument(
        "--data", type=Path, default=Path(), metavar="DIR", help="where the recipe's files are"
    )
    train.add_argument("--out", type=Path, required=True, metavar="RUN", help="the run's folder")
    train.add_argument(
        "--set", dest="overrides", metavar="KEY=VALUE", help="change a setting; repeatable", **repeated
    )
    train.add_argument(
        "--reuse", type=Path, metavar="RUN", help="copy the stages it has finished; repeatable", **repeated
    )

    evaluate = command("evaluate", "score runs, or files of outputs, on a split")
    _add_evaluation(evaluate)
    for each in (describe, translate, evaluate):
        each.add_argument(
            "--trust-code", action="store_true", help="let a run import the outside code that it names"
        )

    serve = command("serve", "serve the web page and its HTTP interface")
    _add_address(serve)
    _add_study(command("study", "run a study with your own raters"))

    models = command("models", "list, prepare or remove the cached models")
    models.add_argument("action", nargs="?", choices=("list", "prepare", "remove"), default="list")
    models.add_argument("names", nargs="*", metavar="NAME", help="a model or a command from the list, or all")
    return parser


def _add_evaluation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("systems", nargs="+", type=Path, metavar="RUN|FILE", help="the first is the baseline")
    parser.add_argument("--data", type=Path, default=Path(), metavar="DIR", help="where the corpus is")
    parser.add_argument("--split", required=True, metavar="NAME", help="such as val or test_2016")
    parser.add_argument("--json", action="store_true", help="print one JSON object a system")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep each run's outputs, recipe and scores")
    parser.add_argument("--plots", type=Path, metavar="DIR", help="draw learning curves and attention")
    group = parser.add_argument_group("translations and descriptions")
    group.add_argument("--lang", help="of the files (default: by their ending)")
    group.add_argument("--task", type=int, choices=(1, 2), help="of Multi30k, for files (default: 1)")
    group.add_argument(
        "--metrics",
        default="",
        metavar="LIST",
        help="from bleu, bleu-tok, bleu-1, bleu-2, bleu-3, chrf, meteor, meteor-norm, cider",
    )
    group.add_argument("--beam", type=int, metavar="N", help="(default: each run's own)")
    group.add_argument("--ensemble", action="store_true", help="add a row for all the runs together")
    group.add_argument("--pictured", action="store_true", help="score only the lines that have a picture")
    group.add_argument("--paraphrases", type=Path, metavar="FILE", help="METEOR's table for the language")
    group = parser.add_argument_group("poems")
    group.add_argument(
        "--reference", type=Path, metavar="RUN", help="whose embedding and pairs give Relevance and Novelty"
    )
    group.add_argument(
        "--judge", metavar="MODEL", help="a SigLIP that gave no reward (default: the built-in one)"
    )
    group.add_argument(
        "--controls", action="store_true", help="add constant, random, retrieved and human poems"
    )


def _add_keeping(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("keeping the results")
    group.add_argument(
        "--write",
        action="append",
        default=[],
        choices=("txt", "xmp", "embed"),
        help="beside each photo, or (embed) inside it; repeatable",
    )
    group.add_argument("--output", type=Path, metavar="FILE", help="all results in one .jsonl or .csv file")
    group.add_argument("--refresh", action="store_true", help="redo what Limner wrote, unless it was edited")
    group.add_argument("--overwrite", action="store_true", help="also replace what a person wrote")
    group.add_argument("--dry-run", action="store_true", help="count the changes, and make none")
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="send the photos to this Dask scheduler's workers"
    )


def _add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="any but loopback needs a token (default: 127.0.0.1)"
    )
    parser.add_argument(
        "--port", type=int, default=8750, metavar="N", help="0 for any free one (default: 8750)"
    )
    parser.add_argument("--token", help="the secret that clients must send (default: $LIMNER_TOKEN)")


def _add_study(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    create = actions.add_parser("create", help="lay out a study")
    serve = actions.add_parser("serve", help="let raters answer")
    report = actions.add_parser("report", help="print the tables")
    for each in (create, serve, report):
        each.add_argument("study", type=Path, metavar="STUDY", help="its SQLite file")
    create.add_argument("--task", required=True, choices=("relevance", "compare", "turing", "describe"))
    create.add_argument(
        "--items",
        type=Path,
        required=True,
        metavar="FILE",
        help="JSON Lines or CSV with image, system and text",
    )
    create.add_argument("--raters", type=int, default=3, metavar="N", help="for each item (default: 3)")
    create.add_argument("--experts", type=int, metavar="N", help="turing: experts besides (default: 1)")
    create.add_argument("--per-rater", type=int, metavar="N", help="the most items that one rater is given")
    create.add_argument("--lang", choices=("de", "fr"), help="describe: what raters write in (default: de)")
    create.add_argument("--seed", type=int, default=1, metavar="N")
    _add_address(serve)
    report.add_argument("--csv", type=Path, metavar="FILE", help="also write every answer here")
