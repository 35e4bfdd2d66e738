"""The command's exit statuses."""

from sidebench.cli.console import Status

__all__ = ["Status"]
