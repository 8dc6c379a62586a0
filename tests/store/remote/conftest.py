import os
import shutil
import uuid

import boto3
import pytest
import tenacity
from huggingface_hub import HfFileSystem, constants
from moto.server import ThreadedMotoServer
from servers import Hub, WebServer


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FRACTALDB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("fractaldb_gen.store.sources.remote.connection._WAIT", tenacity.wait_none())
    return tmp_path / "cache"


@pytest.fixture
def hub_at(monkeypatch):
    """A function that makes hf:// lead to a server on this machine."""

    def lead_to(url):
        monkeypatch.setenv("HF_TOKEN", "testing")
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        HfFileSystem.clear_instance_cache()
        assert HfFileSystem().endpoint == url

    return lead_to


@pytest.fixture
def hub(tmp_path, hub_at):
    """It has one empty repository, which is at `place` and lies in `folder`."""
    with Hub(tmp_path / "hub") as server:
        hub_at(server.url)
        server.folder = server.root / uuid.uuid4().hex
        server.folder.mkdir(parents=True)
        server.place = f"hf://datasets/lab/{server.folder.name}"
        yield server


@pytest.fixture
def web(stores, tmp_path):
    """It serves a copy of the stores, which a test may damage."""
    with WebServer(shutil.copytree(stores, tmp_path / "served")) as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    """A client of an S3 on this machine, to which s3:// then leads."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
        patch.setenv("AWS_ACCESS_KEY_ID", "testing")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield boto3.client("s3")
    server.stop()


@pytest.fixture
def bucket(s3):
    name = uuid.uuid4().hex
    s3.create_bucket(Bucket=name)
    return name
