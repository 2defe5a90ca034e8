"""What a rater's browser asks of a study."""

from typing import Annotated

from fastapi import FastAPI, Response
from pydantic import AfterValidator, BaseModel, Field, StrictInt, StringConstraints

from limner.evaluation.studies.design import CRITERIA
from limner.evaluation.studies.study import Screen, Study
from limner.web.server import frame

_AT_ONCE = 256  # answers are small, and a whole class may send them together
Code = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80), AfterValidator(str.casefold)
]


class Rater(BaseModel):
    rater: Code
    expert: bool = False


class AtSeat(Rater):
    seat: int = Field(ge=0, lt=2**63)


class Reply(AtSeat):
    answer: list[dict[str, StrictInt]] | StrictInt | str


class Brief(BaseModel):
    task: str
    criteria: tuple[str, ...]
    lang: str


def study_app(study: Study, token: str | None = None) -> FastAPI:
    app = frame("study.html", token, _AT_ONCE)

    @app.get("/study")
    def brief() -> Brief:
        return Brief(
            task=study.design.task, criteria=CRITERIA.get(study.design.task, ()), lang=study.design.lang
        )

    @app.post("/study/next")
    def next_screen(given: Rater) -> Screen | None:
        """Null once nothing is left for this rater."""
        return study.next_screen(given.rater, given.expert)

    @app.post("/study/picture", response_class=Response)
    def picture(given: AtSeat) -> Response:
        return Response(study.picture(given.rater, given.seat), media_type="image/jpeg")

    @app.post("/study/answer")
    def answer(given: Reply) -> Screen | None:
        """Keeps the answer, and gives the next screen."""
        study.answer(given.rater, given.seat, given.answer)
        return study.next_screen(given.rater, given.expert)

    return app
