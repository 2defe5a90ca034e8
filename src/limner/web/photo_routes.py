"""Clues, poems, cards and descriptions for an uploaded photo."""

from typing import Annotated, Any, Literal, cast

from fastapi import APIRouter, FastAPI, File, Form, Request, Response, UploadFile
from pydantic import BaseModel, Field, Json

from limner.description import describer
from limner.description.describer import Description
from limner.photos.cards import make_card
from limner.photos.reading import small_jpeg
from limner.poetry import poet
from limner.poetry.clues import Clues
from limner.poetry.poet import Poem
from limner.web.models import Models, State, read_upload
from limner.web.server import frame
from limner.web.translate_routes import translate_routes

_PREVIEW = 1400  # pixels
_JPEG: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"image/jpeg": {}}}}}
Word = Annotated[str, Field(max_length=80)]


class GivenClues(BaseModel):
    objects: list[Word] = Field(default=[], max_length=5)
    scene: Word | None = None
    mood: Word | None = None


class PoemForm(BaseModel, extra="forbid"):
    image: UploadFile
    clues: Json[GivenClues] | None = Field(default=None, description="JSON, as /clues gives it")
    form: Literal["free", "haiku", "couplet", "quatrain"] = "free"
    lines: int | None = None
    width: int | None = None
    mood: str | None = None
    about: str | None = None
    including: list[str] = []
    avoid: list[str] = []
    candidates: int = poet.CANDIDATES
    seed: int | None = None


def photo_app(token: str | None = None, models: Models | None = None) -> FastAPI:
    models = models or Models()
    app = frame("index.html", token)
    app.include_router(_routes(models))
    app.include_router(translate_routes(models))
    return app


def _routes(models: Models) -> APIRouter:
    router = APIRouter()

    @router.get("/status")
    def status() -> dict[str, State]:
        """Whether each command's models must still be downloaded, or loaded."""
        return models.states()

    @router.post("/clues")
    async def clues(request: Request, image: Annotated[UploadFile, File()]) -> Clues:
        return await models.run(request, "clues", lambda: models.poet.clues(read_upload(image, poet.READ_AT)))

    @router.post("/poem")
    async def poem(request: Request, given: Annotated[PoemForm, File()]) -> Poem:
        options: Any = given.model_dump(exclude={"image", "clues"})
        options["clues"] = given.clues and Clues(**given.clues.model_dump())

        def work() -> Poem:
            return cast(Poem, models.poet.write(read_upload(given.image, poet.READ_AT), **options))

        return await models.run(request, "poem", work)

    @router.post("/describe")
    async def describe(
        request: Request,
        image: Annotated[UploadFile, File()],
        lang: Annotated[str, Form(description="en, de, fr, or several with commas")] = "en",
        sources: Annotated[list[str] | None, Form(description="English descriptions to start from")] = None,
    ) -> list[Description]:
        langs = list(dict.fromkeys(describer.Describer().check(lang.split(","), sources or ())[0]))

        def work() -> list[Description]:
            return models.describer.describe_in(
                read_upload(image, describer.READ_AT), langs, sources=sources or ()
            )

        return await models.run(request, "describe", work)

    @router.post("/card", **_JPEG)
    async def card(
        request: Request, image: Annotated[UploadFile, File()], text: Annotated[str, Form()]
    ) -> Response:
        made = await models.run(
            request, "card", lambda: make_card(image.file.read(), text, name=image.filename)
        )
        return Response(made, media_type="image/jpeg")

    @router.post("/preview", **_JPEG)
    async def preview(request: Request, image: Annotated[UploadFile, File()]) -> Response:
        """For the formats that a browser cannot show."""
        made = await models.run(
            request, "preview", lambda: small_jpeg(read_upload(image, _PREVIEW), _PREVIEW)
        )
        return Response(made, media_type="image/jpeg")

    return router
