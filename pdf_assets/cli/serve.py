"""`pdf-assets serve`."""

import click

from pdf_assets.cli.options import load_settings
from pdf_assets.cli.output import say
from pdf_assets.errors import RunError


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Anyone who can reach it can read everything."
)
def serve(port: int, host: str) -> None:
    """Serve the pages for searching and reading."""
    import socket

    import uvicorn

    from pdf_assets.web.app import create_app

    app = create_app(load_settings(), host)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise RunError(f"Cannot listen on {host}:{port}: {error.strerror}. Pass another --port.") from None
    say(f"Serving at http://{f'[{host}]' if ':' in host else host}:{port}. Ctrl-C stops it.")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)).run([listener])
