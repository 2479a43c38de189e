"""Runs a command in a fork, which takes a fraction of the time of `Server.command`."""

from click.testing import CliRunner

from aivax_app import cli
from tests.support.servers import forks


def command(installation, *arguments, typed=None):
    """Returns the exit status, the output and the errors."""
    return forks.call(_run, installation.env, installation.folder, arguments, typed)


def _run(arguments, typed):
    done = CliRunner().invoke(cli.main, arguments, input=typed, catch_exceptions=False)
    return done.exit_code, done.stdout, done.stderr
