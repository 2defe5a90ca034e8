"""What the poem writer reads and writes, in training and in use.

    Poem about heron; in river; patient:
    1 The heron has not moved all morning.
    0 She lets the river go by.

Each line opens with the number of lines still to come. The writer is given these numbers, so it
knows where the end is and shapes the poem towards it. A rhymed poem has its two rhyme words on a line
before the first.
"""

from collections.abc import Sequence

MIN_LINES, MAX_LINES = 2, 10
_EXAMPLES = (
    (
        "Poem about heron; in river; patient:\n",
        "unrhymed",
        [
            "The heron stands in the shallows.",
            "Cold water slides past her legs.",
            "Nothing moves but the light.",
        ],
    ),
    (
        "Poem about bicycle; in street; quiet:\n",
        "a rhymed couplet",
        ["A bicycle leans on a sunny wall,", "and over its wheels the shadows fall."],
    ),
)


def poem_prompt(
    objects: Sequence[str],
    scene: str | None,
    mood: str | None,
    about: str | None,
    including: Sequence[str],
    form: str = "free",
) -> str:
    parts = [
        ", ".join([f'"{about}"', *objects] if about else objects),
        scene and f"in {scene}",
        mood,
        including and f"with {', '.join(including)}",
    ]
    kind = "Poem" if form == "free" else form.capitalize()
    return f"{kind} about {'; '.join(str(part) for part in parts if part)}:\n"


def countdown(lines_to_come: int) -> str:
    return str(lines_to_come)


def instruction(prompt: str, lines: int, form: str) -> list[dict[str, str]]:
    """The same request for a model that knows it from no training, but follows examples."""
    task = "Write a short poem in plain, concrete words. Number its lines down to 0."
    messages = []
    for asked, shape, verse in _EXAMPLES:
        answer = "\n".join(f"{countdown(len(verse) - n)} {line}" for n, line in enumerate(verse, 1))
        messages += [("user", f"{task}\n{asked}{len(verse)} lines, {shape}."), ("assistant", answer)]
    messages.append(("user", f"{task}\n{prompt}{lines} lines, {form}."))
    return [{"role": role, "content": text} for role, text in messages]
