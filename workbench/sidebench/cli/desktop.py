"""`sidebench desktop`: file associations for this user."""

from argparse import ArgumentParser, Namespace

from sidebench.cli.console import Status
from sidebench.desktop.associations import set_installed


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["install", "uninstall"], help="needs no administrator's rights")
    parser.epilog = "example:\n  sidebench desktop install    # then double-click a result file"


def run(arguments: Namespace) -> Status:
    print(set_installed(arguments.action == "install"))
    return Status.DONE
