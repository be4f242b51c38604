import threading
from concurrent.futures import ThreadPoolExecutor

from tenure.client import Client
from tests.support.http import TOKEN, serving
from tests.support.scripts import call


def test_a_hundred_sessions_at_work_at_once_lose_nothing(local_rig):
    rig, all_at_work = local_rig, threading.Barrier(100, timeout=120)
    rig.tenure.agents.put(rig.agent(long_term_memory={}))
    rig.script(call("work", label="it"))
    rig.while_working = lambda label, context: str(all_at_work.wait())

    with serving(rig.tenure) as url, Client(url, TOKEN) as client, ThreadPoolExecutor(20) as people:

        def talk(number):
            session = client.sessions.start("analyst", f"scope {number % 10}", f"first {number}")
            return client.sessions.send(session.id, f"second {number}")

        sessions = [rig.settled(each) for each in list(people.map(talk, range(100)))]

    assert len(rig.ran) == 200 and not all_at_work.broken
    for number, session in enumerate(sessions):
        replies = [end.reply for end in rig.events(session, "turn_ended")]
        assert replies == [f"done: first {number}", f"done: second {number}"]
