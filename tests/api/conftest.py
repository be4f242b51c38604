import httpx2
import pytest

from tests.support.http import TOKEN, serving, through_gateway


@pytest.fixture
def api(rig):
    """An administrator's HTTP client, by the engine's own way in, with the agent `analyst`."""
    rig.tenure.agents.put(rig.agent(planning=True, approve_plan=True))
    if rig.tenure.settings.table:
        yield through_gateway()
        return
    headers = {"authorization": f"Bearer {TOKEN}"}
    with (
        serving(rig.tenure) as url,
        httpx2.Client(base_url=url, headers=headers, timeout=60) as client,
    ):
        yield client
