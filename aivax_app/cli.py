"""The `aivax` command. Each subcommand imports what it needs, so that small ones stay quick."""

import asyncio
import gc
import signal
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from aivax_app.accounts.scopes import ALL as ALL_SCOPES
from aivax_app.core.errors import AivaxError, StartupError

Result = TypeVar("Result")


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (StartupError, AivaxError) as error:
            raise click.ClickException(str(error)) from None


def _clean_up_on_sigterm() -> None:
    """Runs clean-up code on SIGTERM, so that no partial copy of the data is left behind."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


@click.group(cls=_Commands)
def main() -> None:
    """A self-hosted AI chat platform. Settings come from AIVAX_* variables or a .env file."""
    # Starts faster: loading modules makes little garbage, so frequent collections would be wasted.
    gc.set_threshold(100_000)


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def serve(host: str, port: int) -> None:
    """Serve the console, the chat pages, the widget and the API on one port."""
    # Full collections during imports would take a third of the start. Young ones are cheap, and free 3 MB.
    gc.set_threshold(2000, 1_000_000, 1_000_000)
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


@main.command()
@click.option("--no-models", is_flag=True, help="Skip the tiny request to each hosted model.")
@click.option(
    "--providers",
    is_flag=True,
    help="Also try tools, cancelling, images and a change of provider on each hosted model. "
    "That is about ten small requests for each, at your expense.",
)
def doctor(no_models: bool, providers: bool) -> None:
    """Check the settings, the data and what the server talks to. Exits with 1 if anything fails."""
    if no_models and providers:
        raise click.UsageError("--providers asks the models, which --no-models forbids. Give one of them.")
    from aivax_app.operations import doctor

    async def report() -> bool:
        has_failed = False
        async for verdict, subject, text in doctor.examine(ask_models=not no_models, in_depth=providers):
            colour = {"ok": "green", "warning": "yellow", "FAILED": "red"}[verdict]
            plain = " ".join("".join(one if one.isprintable() else " " for one in text).split())
            click.echo(f"{click.style(f'{verdict:<8}', fg=colour)}{subject:<13}{plain}")
            has_failed |= verdict == "FAILED"
        return has_failed

    if asyncio.run(report()):
        raise SystemExit(1)


@main.command()
@click.argument("target", type=click.Path())
def backup(target: str) -> None:
    """Copy the SQLite database, the files and the secret key to TARGET, a new file or a folder.

    The server may go on serving.
    """
    from aivax_app.operations import backups

    _clean_up_on_sigterm()
    made = backups.make(Path(target), is_folder=target.endswith("/"))
    click.echo(made.path)
    key = "the secret key. Keep it private" if made.has_key else "no secret key. Keep AIVAX_SECRET_KEY safe"
    click.echo(f"It holds the database, {made.file_count:,} stored file(s) and {key}.", err=True)


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Set aside the data that the folder has now.")
def restore(file: Path, replace: bool) -> None:
    """Restore a backup into the data folder, which no server may be using."""
    from aivax_app.core.settings import settings
    from aivax_app.operations import backups

    _clean_up_on_sigterm()
    aside = backups.restore(file, replace=replace)
    click.echo(f"Restored into {settings().data_dir}.")
    if aside:
        click.echo(f"What it held before is in {aside}. Delete that when you no longer need it.")
    click.echo(
        "Messengers, mail and webhooks are held, so that nobody is answered twice. "
        "Release them in the console, or with `aivax jobs release`."
    )


@main.command()
@click.option(
    "--from", "source", type=click.Path(path_type=Path), help="By default, the data folder's database."
)
def move_to_postgres(source: Path | None) -> None:
    """Copy the SQLite database into the empty PostgreSQL database at AIVAX_DATABASE_URL."""
    from aivax_app.core.settings import settings
    from aivax_app.operations import postgres_move
    from aivax_app.store.database import SQLITE_FILE

    source = source or settings().data_dir / SQLITE_FILE
    postgres_move.move(source, lambda table, rows: click.echo(f"{rows:>12,}  {table}"))
    click.echo(f"Moved. Files stay in {settings().data_dir / 'files'}, which every replica must share.")
    click.echo(f"{source} is unchanged. Delete it when you no longer need a way back.")


@main.command("test")
@click.argument("suite")
@click.option(
    "--gateway", help="A name, slug or id. By default, that of the suite's last run, or the only one."
)
@click.option("--draft", is_flag=True, help="Test the gateway's draft, if it has one.")
@click.option("--repeats", default=1, type=int, help="Try each case this many times.")
@click.option("--judge", help="The gateway whose model judges. By default, the one under test.")
@click.option("--chat-client", help="The chat client for cases that name none.")
@click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write JUnit XML to this file."
)
def run_suite(junit: Path | None, **request: Any) -> None:
    """Run the test suite with the name or id SUITE. No server is needed.

    Exits with 0 if every case passes, 1 if one fails, and 2 if none fails but something went wrong.
    """
    from aivax_app.operations import suite_command

    raise SystemExit(suite_command.main(suite_command.Request(**request), junit))


@main.command()
@click.option("--remove", is_flag=True, help="Delete the samples, with any change that you made to them.")
def demo(remove: bool) -> None:
    """Fill an installation that has no conversations with model-written samples. It calls no chat model."""
    from aivax_app.operations.demo import installation

    if remove:
        count = _in_store(installation.remove)
        click.echo(
            f"Deleted {count} sample conversations, with their gateway, client, articles and test suite."
        )
    else:
        count = _in_store(installation.fill)
        click.echo(f"Added {count} model-written sample conversations. Open the console's home page.")
        click.echo("Outcomes, topics and gaps appear once the running server has read them.")
        click.echo("`aivax demo --remove` deletes them.")


@main.group()
def config() -> None:
    """Keep gateways, chat clients, skills, collections, saved replies and test suites in a YAML file."""


@config.command("export")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
def export_config(file: str) -> None:
    """Write the settings to FILE, with a ${VARIABLE} in place of each secret. - is standard output."""
    from aivax_app.operations import config_command

    _in_store(lambda: config_command.export(file))


@config.command("apply")
@click.argument("file", type=click.File("rb"))
@click.option("--dry-run", is_flag=True, help="Show the plan, and save nothing.")
@click.option("--prune", is_flag=True, help="Delete what the file's sections do not list.")
def apply_config(file: IO[bytes], dry_run: bool, prune: bool) -> None:
    """Make the settings match FILE, wholly or not at all. The server may be running or not."""
    from aivax_app.operations import config_command

    checked = config_command.read(file)
    _in_store(lambda: config_command.apply(checked, dry_run=dry_run, prune=prune))


@config.command("schema")
def config_schema() -> None:
    """Print the file's JSON Schema, for editors."""
    import json

    from aivax_app.configuration import document

    click.echo(json.dumps(document.json_schema(), indent=2))


@main.group()
def jobs() -> None:
    """Hold and release outgoing work: messengers' answers, replies and polling, mail and webhooks."""


@jobs.command("hold")
def hold_jobs() -> None:
    """Hold outgoing work, as `restore` does. Run it after pg_restore, before any server starts."""
    from aivax_app.health import background_work

    _in_store(background_work.hold_outgoing)
    click.echo("Outgoing work is held.")


@jobs.command("release")
@click.option("--set-aside-earlier", is_flag=True, help="Keep back the work that was waiting in the backup.")
def release_jobs(set_aside_earlier: bool) -> None:
    """Let outgoing work go on."""
    from aivax_app.health import background_work

    _in_store(lambda: background_work.release(set_aside_earlier=set_aside_earlier))
    click.echo("Outgoing work was released.")


@main.group()
def keys() -> None:
    """Manage API keys."""


_requests_option = click.option(
    "--requests-per-hour",
    type=click.IntRange(0),
    help="Completions and searches from one address. 0: no limit.",
)
_tokens_option = click.option("--tokens-per-day", type=click.IntRange(0), help="By UTC day. 0: no limit.")
_scope_option = click.option(
    "--scope",
    "scopes",
    multiple=True,
    type=click.Choice(ALL_SCOPES),
    help="Allow only this. Repeat it for more.",
)
_gateway_option = click.option(
    "--gateway",
    "gateways",
    multiple=True,
    help="Allow only this one: a name, slug or id. Repeat it for more.",
)


async def _key_access(scopes: tuple[str, ...], named: tuple[str, ...]) -> dict[str, Any]:
    """Holds only what was given."""
    access: dict[str, Any] = {"scopes": list(scopes)} if scopes else {}
    if not named:
        return access
    from aivax_app.gateway import gateways
    from aivax_app.operations.record_names import id_of

    every = await gateways.list_all()
    return access | {"gateways": [id_of(one, every, "gateway") for one in named]}


def _key_limits(
    requests_per_hour: int | None = None, tokens_per_day: int | None = None
) -> dict[str, int | None]:
    given = {"requestsPerHourPerAddress": requests_per_hour, "tokensPerDay": tokens_per_day}
    return {name: value or None for name, value in given.items() if value is not None}


@keys.command("create")
@click.option("--label", required=True, help="What the key is for.")
@click.option("--public", is_flag=True, help="A key for browsers, which can only ask a gateway and search.")
@click.option("--days", type=click.IntRange(1, 36_500), help="Days until it expires. Left out: never.")
@_scope_option
@_gateway_option
@_requests_option
@_tokens_option
def create_key(
    label: str,
    public: bool,
    days: int | None = None,
    scopes: tuple[str, ...] = (),
    gateways: tuple[str, ...] = (),
    **limits: int | None,
) -> None:
    """Print a new API key. It cannot be shown again. A public key has limits unless they are set to 0."""
    from aivax_app.accounts import keys
    from aivax_app.core.wire import parse

    kind = "public" if public else "private"
    new = {"label": label, "type": kind, "duration": days or -1, "limits": _key_limits(**limits)}

    async def create() -> str:
        access = await _key_access(scopes, gateways)
        return (await keys.create(parse(keys.NewKey, new | {"access": access})))[1]

    click.echo(_in_store(create))


@keys.command("list")
def list_keys() -> None:
    """Print each key's id, ending, requests an hour, tokens a day and label.

    A limited key also has its scopes and its gateways' ids.
    """
    from aivax_app.accounts import keys

    for key in _in_store(keys.list_all):
        limits = (str(limit or "unlimited") for _, limit in key.limits)
        access = [] if key.has_full_access else [key.scope_names or "all", key.gateway_ids or "all"]
        click.echo("\t".join([key.id, key.preview, *limits, key.label, *access]))


@keys.command("limit")
@click.argument("key_id")
@_scope_option
@click.option("--all-scopes", is_flag=True, help="Lift the limit to scopes.")
@_gateway_option
@click.option("--all-gateways", is_flag=True, help="Lift the limit to gateways.")
@_requests_option
@_tokens_option
def limit_key(
    key_id: str,
    scopes: tuple[str, ...] = (),
    all_scopes: bool = False,
    gateways: tuple[str, ...] = (),
    all_gateways: bool = False,
    **limits: int | None,
) -> None:
    """Change the limits of a key that `aivax keys list` names. Scopes and gateways replace those it has."""
    from aivax_app.accounts import keys
    from aivax_app.core.wire import parse

    if (scopes and all_scopes) or (gateways and all_gateways):
        raise click.UsageError("--all-scopes cannot go with --scope, nor --all-gateways with --gateway.")
    lifted = {name: None for name, flag in (("scopes", all_scopes), ("gateways", all_gateways)) if flag}
    if not ((given := _key_limits(**limits)) or scopes or gateways or lifted):
        raise click.UsageError("Give --requests-per-hour, --tokens-per-day, --scope or --gateway.")
    changes = parse(keys.KeyLimits, given)

    async def change() -> None:
        access = parse(keys.Access, await _key_access(scopes, gateways) | lifted)
        await keys.set_limits(key_id, changes, access)

    _in_store(change)


@main.group()
def staff() -> None:
    """Manage the people who use the console."""


@staff.command("list")
def list_staff() -> None:
    """Print each member's email and role."""
    from aivax_app.accounts import staff

    for member in _in_store(staff.members):
        click.echo(f"{member.email}\t{member.role}")


@staff.command()
@click.argument("email")
def reset_password(email: str) -> None:
    """Print a link at which this member chooses a new password. It works once, for 24 hours."""
    from aivax_app.accounts import links
    from aivax_app.core.settings import settings

    if not settings().passwords:
        raise click.ClickException("Passwords are switched off. Use `aivax staff sign-in-link` instead.")
    _print_link("reset", _in_store(lambda: links.reset(email)))


@staff.command()
@click.argument("email")
def sign_in_link(email: str) -> None:
    """Print a link that signs this member in, with no password, code or provider. Once, for 15 minutes."""
    from aivax_app.accounts import rescue_links

    _print_link("enter", _in_store(lambda: rescue_links.make(email)))


@staff.command()
@click.argument("email")
def remove_second_factor(email: str) -> None:
    """Let this member sign in with their password alone."""
    from aivax_app.accounts import second_factor_setup

    _change_member(email, second_factor_setup.remove)
    click.echo("Two-step sign-in is off for this member.")


@staff.command("unlink")
@click.argument("email")
def unlink_member(email: str) -> None:
    """Forget this member's account at the sign-in provider, so that a new one can take its place."""
    from aivax_app.accounts.sso import identities

    _change_member(email, identities.unlink)
    click.echo("Unlinked and signed out. Their next single sign-on links them again.")


def _change_member(email: str, change: Callable[[str], Awaitable[None]]) -> None:
    from aivax_app.accounts import staff

    async def work() -> None:
        await change((await staff.get_by_email(email)).id)

    _in_store(work)


def _print_link(page: str, token: str) -> None:
    from aivax_app.core.settings import settings

    address = settings().console_address
    click.echo(f"{address or 'http://127.0.0.1:8000'}/console/{page}?token={token}")
    if not address:
        click.echo("AIVAX_PUBLIC_URL is not set: correct the host and port if yours differ.", err=True)


def _in_store(work: Callable[[], Awaitable[Result]]) -> Result:
    from aivax_app.accounts import audit
    from aivax_app.store.startup import opened

    async def run() -> Result:
        audit.act_as(audit.COMMAND_LINE)
        async with opened():
            return await work()

    return asyncio.run(run())
