"""The `aivax` command. Each subcommand imports what it needs, so that small ones stay quick."""

import asyncio
from typing import Any

import click

from aivax_app.errors import AivaxError, StartupError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (StartupError, AivaxError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
def main() -> None:
    """A self-hosted AI chat platform. Settings come from AIVAX_* variables or a .env file."""


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def serve(host: str, port: int) -> None:
    """Serve the console, the chat pages, the widget and the API on one port."""
    from aivax_app import server

    server.serve(host, port)


@main.command()
@click.option("--force", is_flag=True, help="Compile even if no source has changed.")
def build(force: bool) -> None:
    """Build the pages of a checkout, if their sources have changed."""
    from aivax_app.frontend import IS_CHECKOUT
    from aivax_app.frontend.build import build_if_stale

    if not IS_CHECKOUT:
        raise StartupError("An installed copy comes with its pages built; only a checkout builds them.")
    build_if_stale(force=force)


@main.group()
def keys() -> None:
    """Manage API keys."""


@keys.command("create")
@click.option("--label", required=True, help="What the key is for.")
@click.option("--public", is_flag=True, help="A key for browsers, which can only ask for completions.")
def create_key(label: str, public: bool) -> None:
    """Print a new API key. It cannot be shown again."""
    from aivax_app.accounts import keys
    from aivax_app.store.opening import opened
    from aivax_app.wire import parse

    new = parse(keys.NewKey, {"label": label, "type": "public" if public else "private"})

    async def create() -> str:
        async with opened():
            return (await keys.create(new))[1]

    click.echo(asyncio.run(create()))
