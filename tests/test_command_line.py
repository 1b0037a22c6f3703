"""What holds for every command."""

import pytest
from typer.main import get_command

from ccbot_py import UsageError
from ccbot_py.cli.main import app
from tests.support.cli import ccbot, ccbot_json


def commands(group, words=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


COMMANDS = dict(commands(get_command(app)))


@pytest.mark.parametrize("name", COMMANDS)
def test_no_option_for_one_value_takes_two(name):
    command = COMMANDS[name]
    for option in command.params:
        if option.param_type_name == "option" and not (option.multiple or option.is_flag):
            with pytest.raises(UsageError, match=f"{option.opts[0]} is given 2 times"):
                command.make_context(name, [option.opts[0], "1", option.opts[-1], "2"])


def test_the_refusal_is_one_line_and_nothing_is_done(tmp_path):
    done = ccbot("optout", "add", "a.test", "-d", "a", "--dir=b", status=2, cwd=tmp_path)
    assert done.stderr == "ccbot: --dir is given 2 times, but takes one value\n"
    assert list(tmp_path.iterdir()) == []


def test_flags_and_lists_may_be_repeated():
    values = ccbot_json("settings", "--set", "delay=2", "--set", "max_pages=3", "--json")
    assert (values["delay"], values["max_pages"]) == (2, 3)
