from argparse import Namespace

from limner.web.photo_routes import photo_app
from limner.web.server import choose_token, serve


def run(arguments: Namespace) -> int:
    token = choose_token(arguments.host, arguments.token)
    serve(photo_app(token), arguments.host, arguments.port, token)
    return 0
