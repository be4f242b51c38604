import pytest

from tests.distillation.desk import Desk


@pytest.fixture
def with_a_key(monkeypatch):
    """Without credentials, the extractive distiller would stand in for the rig's model."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "stand-in")


@pytest.fixture
def desk(local_rig, with_a_key):
    return Desk(local_rig)


@pytest.fixture
def either_desk(rig, with_a_key):
    return Desk(rig)


@pytest.fixture
def offline(local_rig):
    return Desk(local_rig)
