"""Servers that accept and stay silent, and slow ones. Silence is made to count after 0.5 s."""

import time
import uuid

import numpy as np
import pytest
from servers import Handler, WebServer
from support import refused

import fractaldb_gen
from fractaldb_gen import FractalError
from fractaldb_gen.store.sources import source_at
from fractaldb_gen.store.sources.remote import connection

SILENT_SECONDS = connection.SILENT_SECONDS


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "SILENT_SECONDS", 0.5)


class Silent(Handler):
    def do_GET(self):
        self.server.sent.append(self.command)
        time.sleep(3)
        self.close_connection = True

    do_HEAD = do_PUT = do_GET

    def handle_expect_100(self):
        return True


class SlowToTake(Handler):
    def do_PUT(self):
        left = int(self.headers["Content-Length"])
        while left:
            left -= len(self.rfile.read(min(left, 2**20)))
            time.sleep(0.03)
        self.server.sent.append(self.command)
        self.answer(200)


@pytest.fixture
def s3_at(s3, monkeypatch):
    """A function that makes s3:// lead to another server on this machine, and gives a URL."""

    def lead_to(url):
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        return f"s3://{uuid.uuid4().hex}"

    return lead_to


@pytest.mark.parametrize("scheme", ["http", "s3", "hf"])
def test_a_silent_server_is_given_up_within_a_minute(tmp_path, s3_at, hub_at, scheme):
    with WebServer(tmp_path, Silent) as server:
        hub_at(server.url)
        urls = {"http": server.url, "s3": s3_at(server.url), "hf": "hf://datasets/lab/silent"}
        assert "stays silent" in refused("info", urls[scheme], status=1)
    assert 0 < len(server.sent) * SILENT_SECONDS < 60


def test_a_silent_bucket_ends_an_upload(stores, tmp_path, s3_at):
    with WebServer(tmp_path, Silent) as server, pytest.raises(FractalError, match="stays silent"):
        source_at(s3_at(server.url)).put({"card": stores / "hdf5/README.md"})
    assert server.sent == ["PUT"]


@pytest.mark.parametrize("step", ["/preupload/", "/large", "/commit/"])
def test_a_silent_hub_ends_a_commit(stores, hub, step):
    hub.silent_on = step
    with pytest.raises(FractalError, match="stays silent"):
        source_at(hub.place).put({"a.h5": stores / "hdf5/scenes/val/00000.h5"})
    assert len(hub.unanswered) == 1


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_a_slow_download_is_not_cut(stores, web, s3_at, scheme):
    s3_at(web.url)
    url = f"{web.url}/hdf5" if scheme == "http" else "s3://hdf5"
    scenes, near = fractaldb_gen.open(url).scenes(), fractaldb_gen.open(stores / "hdf5").scenes()
    scenes[0]
    web.faults = ["slow"] * 100
    np.testing.assert_array_equal(scenes[1].points, near[1].points)
    assert len(web.faults) == 98


def test_a_slow_upload_is_not_cut(tmp_path, s3_at):
    (tmp_path / "large").write_bytes(bytes(48 * 2**20))
    with WebServer(tmp_path, SlowToTake) as server:
        source_at(s3_at(server.url)).put({"large": tmp_path / "large"})
    assert server.sent == ["PUT"]
