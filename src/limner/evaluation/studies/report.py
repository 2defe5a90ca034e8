"""A study's tables: Liu et al. 2018, Tables 2, 4 and 5; Caglayan et al. 2016, Table 6."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import stats

from limner.data.spreadsheet import BOM, csv_line
from limner.errors import LimnerError
from limner.evaluation.bleu import bleu_1_to_4
from limner.evaluation.meteor import Meteor
from limner.evaluation.studies.design import BOTH, CRITERIA, PICTURE_ONLY, SENTENCE_ONLY
from limner.evaluation.studies.items import HUMAN, REFERENCE, SOURCE
from limner.evaluation.studies.study import Answer, Study
from limner.evaluation.tables import table


def report(study: Study) -> str:
    answers, task = study.answers(), study.design.task
    raters = len({answer.rater for answer in answers})
    heading = "Task: {}. Answered: {} of {}. Raters: {}.".format(task, *study.progress(), raters)
    if not answers:
        return heading
    if task == "describe":
        return f"{heading}\n\n{_descriptions(answers, study.design.lang)}"
    return f"{heading}\n\n{_turing(answers) if task == 'turing' else _ratings(answers, CRITERIA[task])}"


def answers_csv(study: Study) -> Iterator[str]:
    """A row for each rating, choice or sentence."""
    yield BOM + csv_line(
        ["rater", "group", "image", "condition", "system", "position", "measure", "value", "seconds"]
    )
    for each in study.answers():
        rows: list[tuple[object, ...]] = [("", "", "sentence", each.given)]
        if study.design.task == "turing":
            place = 1 - each.systems.index(HUMAN)
            rows = [(each.systems[place], place + 1, "taken for human", int(each.given == place))]
        elif study.design.task in CRITERIA:
            rated = enumerate(zip(each.systems, each.given, strict=True), 1)
            rows = [
                (system, place, *rating) for place, (system, ratings) in rated for rating in ratings.items()
            ]
        for row in rows:
            yield csv_line(
                [each.rater, each.group, each.picture, each.condition, *row, round(each.seconds, 1)]
            )


def _ratings(answers: list[Answer], criteria: Sequence[str]) -> str:
    given: defaultdict[str, list[list[int]]] = defaultdict(list)
    for answer in answers:
        for system, ratings in zip(answer.systems, answer.given, strict=True):
            given[system].append([ratings[name] for name in criteria])
    scores = {
        system: np.array(rows, float).T for system, rows in sorted(given.items())
    }  # [criteria, ratings]
    rows = [[system, each.shape[1], *map(_mean, each)] for system, each in scores.items()]
    notes = ["Means with 95% t intervals. One-way ANOVA over the systems:"]
    for place, name in enumerate(criteria):
        groups = [each[place] for each in scores.values()]
        if len(groups) < 2 or not any(group.std() for group in groups):
            notes.append(f"- {name}: needs two systems, and ratings that vary")
        else:
            result, freedom = stats.f_oneway(*groups), sum(map(len, groups)) - len(groups)
            notes.append(
                f"- {name}: F({len(groups) - 1}, {freedom}) = {result.statistic:.2f}, p = {result.pvalue:.3g}"
            )
    return table(["System", "Ratings", *map(str.capitalize, criteria)], rows, notes)


def _mean(values: Sequence[float]) -> str:
    reach = f" ± {stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.2f}" if len(values) > 1 else ""
    return f"{np.mean(values):.2f}{reach}"


def _turing(answers: list[Answer]) -> str:
    fooled: defaultdict[tuple[str, str, str], list[bool]] = defaultdict(list)
    for each in answers:
        system = each.systems[1 - each.systems.index(HUMAN)]
        fooled[system, each.condition, each.group].append(each.systems[each.given] != HUMAN)
    rows = []
    for key, times in sorted(fooled.items()):
        rate, (low, high) = (
            np.mean(times),
            stats.binomtest(sum(times), len(times)).proportion_ci(method="wilson"),
        )
        rows.append([*key, len(times), f"{1 - rate:.2f}", f"{rate:.2f} ({low:.2f} to {high:.2f})"])
    header = ["System", "Condition", "Raters", "Answers", "Human poem chosen", "Generated poem chosen"]
    return table(header, rows, ["The last column is the confusion rate, with its 95% Wilson interval."])


def _descriptions(answers: list[Answer], lang: str) -> str:
    written = {
        condition: [(each.given, each.texts[REFERENCE]) for each in answers if each.condition == condition]
        for condition in (BOTH, PICTURE_ONLY, SENTENCE_ONLY)
    }
    # A system is scored once for each answer, so that every picture weighs in its row as in the raters'.
    for system in sorted(answers[0].texts.keys() - {SOURCE, REFERENCE}):
        written[f"system {system}"] = [(each.texts[system][0], each.texts[REFERENCE]) for each in answers]
    corpora = {name: tuple(zip(*pairs, strict=True)) for name, pairs in written.items() if pairs}
    bleus = {name: bleu_1_to_4(*corpus) for name, corpus in corpora.items()}
    notes = [f"BLEU: {next(iter(bleus.values()))[1]}"]
    try:
        meteor = Meteor(lang)
        meteors = {name: f"{meteor.score(*corpus):.2f}" for name, corpus in corpora.items()}
        notes.append(f"METEOR: {meteor.signature}")
    except LimnerError as error:
        meteors = dict.fromkeys(corpora, "not measured")
        notes.append(f"METEOR: {error}")
    rows = [
        [name, len(written[name]), *(f"{n:.2f}" for n in bleus[name][0]), meteors[name]] for name in corpora
    ]
    return table(["Method", "Sentences", "BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "METEOR"], rows, notes)
