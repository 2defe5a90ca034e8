import io
import json
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest
from PIL import Image
from served import echoing_models, jpeg, serving

from limner import UsageError
from limner.web import guard
from limner.web.photo_routes import photo_app
from limner.web.server import choose_token

PHOTO = {"image": ("a.jpg", jpeg())}


@pytest.fixture(scope="module")
def client():
    with (
        serving(photo_app(models=echoing_models())) as address,
        httpx.Client(base_url=address, trust_env=False) as client,
    ):
        yield client


def test_clues_go_back_into_a_poem_and_the_poem_onto_a_card(client):
    clues = client.post("/clues", files=PHOTO).json() | {"objects": ["egret"]}
    poem = client.post("/poem", files=PHOTO, data={"clues": json.dumps(clues), "form": "haiku"}).json()
    assert poem["text"] == "A haiku about egret\n40 wide."
    card = client.post("/card", files=PHOTO, data={"text": poem["text"]})
    assert Image.open(io.BytesIO(card.content)).format == "JPEG"
    assert {"/poem", "/describe", "/translate"} <= client.get("/openapi.json").json()["paths"].keys()


def test_a_large_upload_never_touches_the_disk(client, monkeypatch):
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda _: pytest.fail("written to disk"))
    assert client.post("/clues", files={"image": jpeg() + bytes(20_000_000)}).json()["scene"] == "river"


def test_libretranslate_clients_are_answered(client):
    query = {"q": "a bat", "source": "en", "target": "de", "format": "text", "api_key": ""}
    for sent in (
        {"json": query},
        {"data": query},
        {"files": {name: (None, each) for name, each in query.items()}},
    ):
        assert client.post("/translate", **sent).json() == {"translatedText": "a Fledermaus"}
    answer = client.post("/translate", json=query | {"q": ["a bat", "a cat"], "source": "auto"}).json()
    assert answer["translatedText"] == ["a Fledermaus", "a cat"]
    assert [each["language"] for each in answer["detectedLanguage"]] == ["en", "en"]
    assert client.get("/languages").json()[0] == {"code": "en", "name": "English", "targets": ["de", "fr"]}


@pytest.mark.parametrize(
    ("path", "sent", "status", "cause"),
    [
        ("/poem", {"data": {"image": "examples/cat.jpg"}}, 400, "image"),
        ("/poem", {"files": {"image": ("examples/cat.jpg", b"no picture")}}, 400, "not an image"),
        ("/poem", {"files": PHOTO, "data": {"clues": "{"}}, 400, "clues"),
        ("/describe", {"files": PHOTO, "data": {"lang": "xx"}}, 400, "en, de, fr"),
        (
            "/translate",
            {"json": {"q": "a", "target": "de", "image": "examples/cat.jpg"}},
            400,
            "opens no paths",
        ),
        (
            "/translate",
            {"json": {"q": "Der Hund schläft", "source": "auto", "target": "fr"}},
            400,
            "only from English",
        ),
        ("/translate", {"json": {"q": "a" * 300_000, "target": "de"}}, 400, "200,000"),
        ("/translate", {"json": ["a"]}, 400, "object"),
        ("/clues", {"files": PHOTO, "headers": {"Host": "photos.example"}}, 403, "localhost"),
        ("/clues", {"files": PHOTO, "headers": {"Origin": "http://photos.example"}}, 403, "other sites"),
        ("/clues", {"files": PHOTO, "headers": {"Origin": "null"}}, 403, "other sites"),
    ],
)
def test_refusals_name_their_cause(client, path, sent, status, cause):
    answer = client.post(path, **sent)
    assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text


def test_uploads_have_a_limit_whether_or_not_they_say_their_size(client, monkeypatch):
    monkeypatch.setattr(guard, "MAX_UPLOAD", 1000)
    assert [
        client.post("/clues", content=body).status_code for body in (bytes(1001), iter([bytes(600)] * 2))
    ] == [413] * 2


def test_a_token_is_needed_for_all_but_the_page():
    with (
        serving(photo_app("open sesame", echoing_models())) as address,
        httpx.Client(base_url=address, trust_env=False) as client,
    ):
        query = {"q": "a", "target": "de"}
        answers = [
            client.get("/"),
            client.post("/clues", files=PHOTO, headers={"Authorization": "Bearer open sesame"}),
            client.post("/translate", json=query | {"api_key": "open sesame"}),
            client.post("/translate", data=query | {"api_key": "open sesame"}),
            client.get("/status"),
            client.post("/clues", files=PHOTO, headers={"Authorization": "Bearer open"}),
            client.post("/translate", json=query),
        ]
    assert [each.status_code for each in answers] == [200] * 4 + [401] * 3


def test_any_other_address_needs_a_token(monkeypatch):
    monkeypatch.delenv("LIMNER_TOKEN", raising=False)
    assert choose_token("::1", None) is None
    for host in ("0.0.0.0", "", "photos.example"):
        with pytest.raises(UsageError, match="needs a token"):
            choose_token(host, None)


def test_past_the_queue_the_answer_is_503_and_the_rest_get_their_own():
    gate, extra = threading.Event(), 8
    with (
        serving(photo_app(models=echoing_models(gate))) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=30) as client,
        ThreadPoolExecutor(32) as pool,
    ):
        widths = range(10, 10 + guard.MAX_WAITING + extra)
        asked = {pool.submit(client.post, "/poem", files={"image": jpeg(width)}): width for width in widths}
        answers = as_completed(asked)
        assert [next(answers).result().status_code for _ in range(extra)] == [503] * extra
        gate.set()
        assert all(each.result().json()["text"].endswith(f"\n{asked[each]} wide.") for each in answers)
