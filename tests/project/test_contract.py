"""A run folder keeps the contract of every store."""

import pytest

import wingbeat

from .contract import Contract, FolderSurvey
from .fieldwork import tiny_model


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    with tiny_model(tmp_path_factory.mktemp("model")) as model:
        yield model


@pytest.fixture
def survey(classifier, tmp_path):
    survey = FolderSurvey(classifier, tmp_path)
    with survey.stack:
        yield survey.with_sites()


@pytest.fixture
def empty_project(tmp_path):
    with wingbeat.open_project(tmp_path / "new", create=True) as project:
        yield project


class TestFolderStore(Contract):
    pass
