"""What the poem writer reads and writes, in training and in use.

    Poem about heron; in river; patient:
    1 The heron has not moved all morning.
    0 She lets the river go by.

Each line opens with the number of lines still to come. The writer is given these numbers, so it
knows where the end is and shapes the poem towards it.
"""

from collections.abc import Sequence

MIN_LINES, MAX_LINES = 2, 10


def poem_prompt(
    objects: Sequence[str], scene: str | None, mood: str | None, about: str | None, including: Sequence[str]
) -> str:
    parts = [
        ", ".join([f'"{about}"', *objects] if about else objects),
        scene and f"in {scene}",
        mood,
        including and f"with {', '.join(including)}",
    ]
    return f"Poem about {'; '.join(str(part) for part in parts if part)}:\n"


def countdown(lines_to_come: int) -> str:
    return str(lines_to_come)
