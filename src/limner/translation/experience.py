"""What a translator met in training, which tells where it needs the lexicon and where it knows better."""

from dataclasses import dataclass, field

from limner.translation.lexicon import Reading


@dataclass(frozen=True)
class Experience:
    words: list[str] = field(default_factory=list)  # ordinary English words seen more than once
    nouns: dict[str, int] = field(default_factory=dict)  # how often each of the lexicon's nouns occurred
    readings: dict[str, int] = field(default_factory=dict)  # and how often it was translated by each term

    def occurred(self, readings: list[Reading]) -> int:
        return max(self.nouns.get(reading.sense.word, 0) for reading in readings)

    def translated(self, reading: Reading) -> int:
        return self.readings.get(reading_key(reading), 0)


def reading_key(reading: Reading) -> str:
    forms = sorted(filter(None, (reading.term.text, reading.term.plural)))  # the same in either number
    return f"{reading.sense.word}={forms[0]}"
