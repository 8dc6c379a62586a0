"""What the scripts that write release 0.2's archives share."""

import json
import os
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

from click.testing import CliRunner

import fractaldb_gen
from fractaldb_gen.cli import cli


def command(line):
    result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@contextmanager
def archiving(name):
    """Work in an empty folder, and then pack it. The dict that this gives is `expected.json`."""
    assert fractaldb_gen.__version__.startswith("0.2"), "Only the release may write its archive."
    path = Path(__file__).absolute().with_name(name)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        expected = {}
        yield expected
        Path("expected.json").write_text(json.dumps(expected, indent=1))
        with tarfile.open(path, "w:xz") as archive:
            for member in sorted(os.listdir()):
                archive.add(member, filter=_without_owner)


def _without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)
