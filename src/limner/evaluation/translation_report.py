"""The tables that `evaluate` prints for translations and descriptions."""

from collections.abc import Sequence

from limner.evaluation.outputs import NONE, WRONG
from limner.evaluation.seeds import seed_rows
from limner.evaluation.tables import Record, table

_P = 4  # decimals; the least that 10,000 trials can give is 0.0001


def report(records: Sequence[Record]) -> str:
    rows = [record for record in records if "system" in record]
    first, compared = rows[0], len(rows) > 1
    body = [
        [
            row["system"],
            *(f"{value:.2f}" for value in row["scores"].values()),
            *[_shown(row, "p", _P)] * compared,
        ]
        for row in rows
    ]
    body += [[*each, ""] for each in seed_rows([record for record in records if "seeds" in record])]
    notes = [f"{first['lines']:,} lines of {first['split']}."]
    notes += ["p: BLEU against the first system, by approximate randomisation."] * compared
    notes += [f"{name}: {signature}" for name, signature in first["signatures"].items()]
    parts = [table(["system", *first["scores"], *["p"] * compared], body, notes)]
    if "pictured" in first:
        columns = {"right": 2, WRONG: 2, NONE: 2, "changed": 0, "p": _P}
        body = [
            [row["system"], *(_shown(row["pictured"], *each) for each in columns.items())] for row in rows
        ]
        header = ["system", "right picture", "wrong picture", "no picture", "lines changed", "p"]
        note = (
            f"BLEU on the {first['pictured']['lines']:,} lines that have a picture. p: right against wrong."
        )
        parts.append(table(header, body, [note]))
    return "\n\n".join(parts)


def _shown(record: Record, key: str, decimals: int) -> str:
    return f"{record[key]:.{decimals}f}" if key in record else ""
