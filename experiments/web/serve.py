"""Open the workbench: runs, the analyser and the duels, in a browser on this machine."""

import argparse
import os
import secrets
import socket
import sys
import webbrowser
from pathlib import Path
from tempfile import TemporaryDirectory

from experiments.duels import saves
from experiments.web.folder import Folder
from experiments.web.shelf import Shelf
from experiments.web.site import Site
from tetrisai.cli.options import amount
from tetrisai.errors import InputError
from tetrisai.inputs import as_path, printable

_LOOPBACK, _USUAL_PORT = "127.0.0.1", 8347
_USUAL_FOLDER = Path("results")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=as_path, metavar="FOLDER", help="of runs (default: results)")
    add("--port", type=int, default=_USUAL_PORT, metavar="N", help="(%(default)s; 0 takes any)")
    add(
        "--evaluator",
        action="append",
        default=[],
        metavar="FILE",
        help="your own FILE.py:FUNCTION or player's file: offer it in the analyser, and let the "
        "candidates that use this code play; may be repeated",
    )
    add(
        "--patience",
        type=amount,
        default=20,
        metavar="SECONDS",
        help="how long a player may think (default: %(default)s)",
    )
    saves.add_option(parser)
    add("--no-browser", action="store_true", help="only print the address")


def run(options: argparse.Namespace) -> None:
    root = options.folder or _USUAL_FOLDER  # which the first run will make
    if options.folder and not root.is_dir():
        raise InputError(f"{root} is not a folder")
    site = Site(Shelf.of(Folder(root.resolve()), options.evaluator), options.save, options.patience)
    token = secrets.token_urlsafe(32)
    with _listen(options.port) as listener, TemporaryDirectory(prefix="tetrisai-") as private:
        import uvicorn  # like the pages, it would keep --help and errors waiting

        from experiments.web import thinking
        from experiments.web.app import make_app

        class Server(uvicorn.Server):
            async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
                thinking.closing.set()  # or uvicorn cancels those questions, with tracebacks
                await super().shutdown(sockets)

        config = uvicorn.Config(
            make_app(site, token),
            log_level="warning",
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=5,
        )
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        print(f"The workbench for {printable(root)} is at {address} (Ctrl-C stops it)", flush=True)
        # Without one, `webbrowser` would take over the terminal with a text browser.
        has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if not options.no_browser and sys.stdout.isatty() and has_desktop:
            # All users can read a browser's arguments, so it gets a file that leads to the address.
            door = Path(private, "workbench.html")
            door.write_text(f'<meta http-equiv="refresh" content="0; url={address}">')
            webbrowser.open(door.as_uri())
        Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"a port is from 0 to 65535, not {port}")
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"cannot use port {port}: {reason}; choose another with --port") from None
    # Or each answer's body would wait 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
