"""A server on a free port of 127.0.0.1, with stand-ins for the models."""

import io
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import uvicorn
from PIL import Image

from limner import Clues, Description, Poem, Translation, UsageError
from limner.translation.wishes import Decision
from limner.web.models import Models


def jpeg(width=40):
    saved = io.BytesIO()
    Image.new("RGB", (width, 30), "teal").save(saved, "JPEG")
    return saved.getvalue()


def echoing_models(gate=None):
    """Each answer shows what was asked. With a gate, poems wait until it is set."""

    def write(picture, *, clues, form, **_):
        if gate:
            gate.wait(30)
        clues = clues or Clues(("heron",))
        return Poem(f"A {form} about {' and '.join(clues.objects)}\n{picture.width} wide.", clues, 1)

    def translator(to):
        if to not in ("de", "fr"):
            raise UsageError("the languages are de, fr")

        def translate(texts, picture, keep):
            decided = (Decision("bat", "a flying mammal", "Fledermaus"),) if picture else ()
            return [Translation(text.replace("bat", "Fledermaus"), text, to, None, decided) for text in texts]

        return SimpleNamespace(translate=translate)

    def describe_in(picture, langs, sources):
        return [Description(f"{picture.width} wide in {lang}.", lang) for lang in langs]

    models = Models()
    models.poet = SimpleNamespace(clues=lambda _: Clues(("heron",), "river", "calm"), write=write)
    models.describer = SimpleNamespace(translator=translator, describe_in=describe_in)
    return models


@contextmanager
def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
