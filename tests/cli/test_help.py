import re

import pytest
from support import run

from fractaldb_gen.cli import cli
from fractaldb_gen.settings.config import preset_names


def rows(*arguments):
    return re.findall(r"^  ([a-z][\w-]+)  +(.*)", run(*arguments, "--help").stdout, re.MULTILINE)


def test_the_help_lists_each_command_and_preset_once():
    assert sorted(name for name, _ in rows()) == sorted([*cli.commands, *preset_names()])


@pytest.mark.parametrize("command", [[], ["build"]])
def test_each_preset_is_described_in_a_line(command):
    described = dict(rows(*command))
    assert "LiDAR sweeps" in described["lidar"]
    assert [name for name in preset_names() if not described[name].endswith(".")] == []
