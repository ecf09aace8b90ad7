"""These tests use SQLite, or with DATABASE_URL set, databases of their own on that PostgreSQL."""

import ssl
from contextlib import ExitStack

import pytest
import trustme
from conftest import program
from django.core.cache import cache
from playwright.sync_api import expect, sync_playwright

from benchmarks.live_server import LiveServer
from wingbeat.web.hosted import model_library, provisioning
from wingbeat.web.hosted.ingest import quota
from wingbeat.web.hosted.jobs.worker import Worker
from wingbeat.web.hosted.models import Role
from wingbeat.web.pages.project import project_desk

from .helpers import member

FLAGS = [
    "--disable-background-networking",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]


@pytest.fixture
def page():
    path, errors = program("chromium"), []
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=path, args=FLAGS).new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: errors.append(line.text) if line.type == "error" else None)
        yield page
    assert errors == []


@pytest.fixture(autouse=True)
def _own_storage(settings, tmp_path):
    settings.STORAGE = str(tmp_path / "files")
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    model_library.cached_model.cache_clear()
    project_desk.cache_clear()
    cache.clear()
    quota._usage_in_hour.cache_clear()


@pytest.fixture
def device(db):
    device, token = provisioning.provide_device("sensor", "Marsh", "Reed bed")
    device.token = token
    return device


@pytest.fixture
def project(device):
    return device.project


@pytest.fixture
def owner(project):
    return member(project, Role.OWNER)


@pytest.fixture(scope="session")
def worker():
    worker = Worker("test")
    yield worker
    worker.scanner.close()


@pytest.fixture
def work(worker):
    def until_idle():
        while worker.step():
            pass

    return until_idle


@pytest.fixture
def live(tmp_path):
    """Makes servers that are not yet started."""
    with ExitStack() as stack:

        def make(name="data", workers=1, **environment):
            server = LiveServer(tmp_path / name, "--workers", str(workers), **environment)
            return stack.enter_context(server)

        yield make


@pytest.fixture
def certificate(tmp_path):
    """The paths of a certificate with its key and of its authority, and a client's context."""
    authority, own, root = trustme.CA(), tmp_path / "own.pem", tmp_path / "root.pem"
    authority.issue_cert("127.0.0.1", "localhost").private_key_and_cert_chain_pem.write_to_path(own)
    authority.cert_pem.write_to_path(root)
    return own, root, ssl.create_default_context(cafile=root)
