"""The library's messages name arguments, and a command says them as its flags."""

from __future__ import annotations

import re
import shlex
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import click

_ARGUMENT = re.compile(r"""(?<![\w-])([a-z_]+)=("[^"\s]*"|'[^']*'|\w[\w.]*|\[\])?""")


def with_flags(message: str, command: click.Command) -> str:
    """`unit=` becomes `--unit`, and `scale="log"` `--scale log`, if the command has that flag."""
    flags = {flag for parameter in command.params for flag in parameter.opts}
    opposites = {own.opts[-1]: flag for own in command.params for flag in own.secondary_opts}

    def as_flag(match: re.Match[str]) -> str:
        flag = "--" + match[1].replace("_", "-")
        value = (match[2] or "").strip("\"'")
        value = "''" if value == "[]" else value and shlex.quote(value)
        if flag not in flags:
            return match[0]
        if value == "False" and flag in opposites:
            return opposites[flag]
        return flag if value in ("", "True") else f"{flag} {value}"

    return _ARGUMENT.sub(as_flag, message)
