"""The tables that `evaluate` prints for poems."""

from collections.abc import Sequence

from limner.evaluation.seeds import seed_rows
from limner.evaluation.tables import Record, table

_TABLES = (
    (
        "relevance novelty-2 novelty-3 infrequent-2 infrequent-3 bleu-1 bleu-2 bleu-3 overall".split(),
        "± is half of a 95% interval. "
        "Novelty: seen in training but not frequent; infrequent: just not frequent.",
    ),
    (
        "judged shuffled p r@1 r@5 r@10 distinct copied".split(),
        "judged: 100 cosines by an encoder that gave no reward; "
        "p: against the poems shuffled across pictures.",
    ),
)


def report(records: Sequence[Record]) -> str:
    rows, parts = [record for record in records if "scores" in record], []
    for names, note in _TABLES if rows else ():
        present = [name for name in names if name == "p" or name in rows[0]["scores"]]
        body = [[row["system"], *(_shown(row, name) for name in present)] for row in rows]
        parts.append(table(["system", *present], body, [note]))
    if groups := [record for record in records if "seeds" in record]:
        parts.append(table(["system", *groups[0]["mean"]], seed_rows(groups), []))
    if found := [record for record in records if "retrieval" in record]:
        body = [[row["system"], *(f"{value:.1f}" for value in row["retrieval"].values())] for row in found]
        note = f"Each picture's human poem, among {found[0]['poems']:,}."
        parts.append(table(["embedding of", *found[0]["retrieval"]], body, [note]))
    return "\n\n".join(parts)


def _shown(row: Record, name: str) -> str:
    if name == "p":
        return f"{row['p']:.4f}"
    if name not in row["scores"]:
        return ""
    low, high = row["intervals"].get(name, (0, 0))
    return f"{row['scores'][name]:.2f}" + (f" ± {(high - low) / 2:.2f}" if high > low else "")
