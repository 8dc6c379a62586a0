import click
import pytest
from click.testing import CliRunner

from benchmarks import gpu_check
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.tasks import TASKS


def test_a_rehearsal_compares_gradients_and_reports_speeds(tmp_path):
    line = ["--device", "cpu", "pointnet2/segment", "--to", str(tmp_path / "report.md")]
    result = CliRunner().invoke(gpu_check.main, line, catch_exceptions=False)
    report = (tmp_path / "report.md").read_text()
    assert result.exit_code == 0, report
    for finding in "segment: passed", "moves gradients by 0.", "scenes/s with the loader", "mIoU":
        assert finding in report


def test_a_new_backbone_is_checked_with_every_task(monkeypatch):
    monkeypatch.setitem(BACKBONES.places, "new", "elsewhere:New")
    pairs = [f"new/{task}" for task in TASKS if task != "grid"]
    assert gpu_check.choose_parts(("new",)) == pairs
    assert set(pairs) < set(gpu_check.choose_parts(()))
    with pytest.raises(click.UsageError, match="Choose from tests, paper"):
        gpu_check.choose_parts(("old",))
