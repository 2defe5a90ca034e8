"""Translation, in the shape that LibreTranslate's clients expect, and optionally with a picture."""

import json
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import UploadFile

from limner.errors import UsageError
from limner.runtime.catalogue import TARGETS
from limner.translation.language import OTHER, language_of
from limner.translation.markup import LANGUAGE_NAMES
from limner.translation.sight import READ_AT
from limner.translation.translator import Translation
from limner.translation.wishes import Decision
from limner.web.models import Models, read_upload

MAX_CHARACTERS = 200_000
MAX_TEXTS = 5000


class Query(BaseModel):
    q: str | list[str]
    target: str
    source: str = Field("en", description="en or auto")
    format: Literal["text", "html"] = "text"
    alternatives: int = 0
    keep: list[str] = Field(default=[], max_length=1000)


class Detected(BaseModel):
    language: str = "en"
    confidence: float = 100


class Translated(BaseModel):
    translatedText: str | list[str]
    detectedLanguage: Detected | list[Detected] | None = None
    alternatives: list[list[str]] | list[str] | None = None
    picture_decided: list[Decision] | None = None
    untranslated: list[str] | None = None


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


def translate_routes(models: Models) -> APIRouter:
    router = APIRouter()
    schema = Query.model_json_schema()
    with_image = schema | {
        "properties": schema["properties"] | {"image": {"type": "string", "format": "binary"}}
    }
    kinds = {
        "application/json": schema,
        "application/x-www-form-urlencoded": schema,
        "multipart/form-data": with_image,
    }
    body = {"required": True, "content": {kind: {"schema": each} for kind, each in kinds.items()}}

    @router.get("/languages")
    def languages() -> list[Language]:
        return [
            Language(code=code, name=LANGUAGE_NAMES[code], targets=list(TARGETS) if code == "en" else [])
            for code in ("en", *TARGETS)
        ]

    @router.post("/translate", response_model_exclude_none=True, openapi_extra={"requestBody": body})
    async def translate(request: Request) -> Translated:
        query, image = await _parse(request)
        texts = [query.q] if isinstance(query.q, str) else query.q
        if len(texts) > MAX_TEXTS or sum(map(len, texts)) > MAX_CHARACTERS:
            raise UsageError(f"a request takes up to {MAX_TEXTS:,} texts and {MAX_CHARACTERS:,} characters")
        source = language_of(" ".join(texts)[:2000]) if query.source == "auto" else _code(query.source)
        if source != "en":
            raise UsageError(
                f"translates only from English, not from {'this language' if source == OTHER else source}"
            )
        translator = models.describer.translator(_code(query.target))

        def work() -> list[Translation]:
            return translator.translate(
                texts, read_upload(image, READ_AT) if image else None, keep=query.keep
            )

        results = await models.run(request, "translate", work)

        def shaped(values: list[Any]) -> Any:
            return values[0] if isinstance(query.q, str) else values

        return Translated(
            translatedText=shaped([each.text for each in results]),
            detectedLanguage=shaped([Detected() for _ in texts]) if query.source == "auto" else None,
            alternatives=shaped([[] for _ in texts]) if query.alternatives else None,
            picture_decided=[word for each in results for word in each.picture_decided] if image else None,
            untranslated=[word for each in results for word in each.untranslated] or None,
        )

    return router


def _code(tag: str) -> str:
    return tag.strip().lower().partition("-")[0]


async def _parse(request: Request) -> tuple[Query, UploadFile | None]:
    try:
        if "json" in request.headers.get("content-type", ""):
            body = await request.body()
            query, image = Query.model_validate_json(body), json.loads(body).get("image")
        else:
            form = await request.form()
            fields: dict[str, Any] = {**request.query_params, **form, "keep": form.getlist("keep")}
            fields |= {"q": form.getlist("q")} if len(form.getlist("q")) > 1 else {}
            query, image = Query.model_validate(fields), form.get("image")
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    if image and not isinstance(image, UploadFile):
        raise UsageError("image must be an uploaded file; the server opens no paths or addresses")
    return query, image or None
