"""`fstgec serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from fstgec.cli import options
from fstgec.cli.inputs import choices
from fstgec.extras import extra


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8081,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    allow_origin: Annotated[
        list[str] | None, Option(help="A site whose pages may use the server; may be repeated.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(help="A name by which clients reach it; may be repeated.")
    ] = None,
    max_characters: Annotated[int, Option(min=1, help="The longest text to take.")] = 50_000,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    threads: options.Threads = None,
    dictionary: options.Dictionary = None,
    dialect: options.Dialect = None,
    disable: options.Disable = None,
    min_confidence: options.MinConfidence = None,
) -> None:
    """Answer LanguageTool's HTTP API, and show a page to paste text into."""
    from fstgec.project import Project

    with extra("serve"):
        import python_multipart  # noqa: F401

        from fstgec.serve.app import build_app, listen, run

    with listen(host, port) as listening:
        chosen = choices(dictionary, disable, device, threads, dialect, min_confidence)
        project = Project(config, preset)
        pipeline = project.pipeline(project.settings(Path("-")), chosen)
        pipeline.correct("This sentense warm the models up.")
        app = build_app(pipeline, max_characters, [host, *(allow_host or ())], allow_origin or ())
        name = f"[{host}]" if ":" in host else host
        options.report(f"listening on http://{name}:{listening.getsockname()[1]}")
        run(app, listening)
