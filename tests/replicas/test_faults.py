"""Faults under mixed load. AIVAX_TEST_SEED sets their order and timing, and who asks which replica."""

import os
import random
import resource
from dataclasses import replace

import pytest

from tests.support.attachments import file_part, said
from tests.support.faults import checker
from tests.support.faults.load import Load
from tests.support.messengers import Telegram
from tests.support.pauses import simulate_delay
from tests.support.servers.replicas import Cluster, cluster_of

SEED = os.environ.get("AIVAX_TEST_SEED", "1")
# Only the turn timeout ends an answer whose provider has stalled.
SETTINGS = {"AIVAX_TURN_TIMEOUT": 5}


def kill_a_replica(cluster, load, chance):
    replica = chance.choice(cluster.replicas)
    replica.kill()
    load.kills += 1
    replica.start()


def restart_postgres(cluster, load, chance):
    cluster.postgres.crash()
    simulate_delay(chance.uniform(1, 6))
    cluster.postgres.start()


def restart_redis(cluster, load, chance):
    cluster.redis.crash()
    simulate_delay(chance.uniform(1, 3))
    cluster.redis.start()


def stall_the_provider(cluster, load, chance):
    load.is_stalled = True
    assert load.stalled_a_call.wait(30)
    simulate_delay(chance.uniform(0.5, 1.5))
    load.is_stalled = False


def fill_the_disk(cluster, load, chance):
    """The kernel refuses the server's every write to a file, which needs no privilege to arrange."""
    [server] = cluster.replicas
    session = server.session(server.client(server.gateway(load.provider), inputModes=["Document"]))
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    simulate_delay(chance.uniform(2, 4))
    assert session.send("Hi").status_code == 503
    refusal = session.send(said("Read this", file_part("notes.txt", b"Some notes")))
    assert (refusal.status_code, "disk is full" in refusal.text) == (503, True)
    assert session.history() == []
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)


@pytest.fixture
def problems_after(provider, backend, meanwhile):
    telegram = Telegram()

    def run(cluster, faults):
        chance = random.Random(SEED)
        load = Load(cluster.replicas, provider, backend, telegram, SEED)
        try:
            load.begin(meanwhile)
            for fault in chance.sample(faults, len(faults)):
                simulate_delay(chance.uniform(0, 0.5))
                print(fault.__name__)
                fault(cluster, load, chance)
                load.wait_until_everyone_is_served()
            found = load.finish()
        finally:
            load.dismiss()
        print(sum(len(set(talk.acknowledged)) for talk in load.talks), "messages were acknowledged")
        return found

    yield run
    telegram.close()


@pytest.mark.timeout(300)
def test_two_replicas(problems_after, tmp_path_factory):
    with cluster_of(2, tmp_path_factory.mktemp, **SETTINGS) as cluster:
        faults = [kill_a_replica, restart_postgres, restart_redis, stall_the_provider]
        assert problems_after(cluster, faults) == []
        assert "deadlock" not in cluster.postgres.output


@pytest.mark.timeout(300)
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="A full disk is staged with Linux's prlimit")
def test_one_process_on_sqlite(problems_after, new_server):
    assert problems_after(Cluster([new_server("sqlite", **SETTINGS)]), [kill_a_replica, fill_the_disk]) == []


ONE, TWO = "talk0x app1", "talk0x app2"
SAID = [("user", ONE), ("assistant", f"Echo: {ONE}."), ("user", TWO), ("assistant", f"Echo: {TWO}.")]
REPLIES = [text for _, text in SAID[1::2]]
SOUND = checker.Talk("talk0x", [ONE, TWO], [ONE, TWO], [], SAID, SAID, [SAID], REPLIES)


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ({"history": SAID[:2]}, f"history: lost {TWO}"),
        ({"history": SAID[:3]}, f"lost the answer to {TWO}"),
        ({"log": SAID + SAID[2:3]}, f"log: doubled {TWO}"),
        ({"history": SAID + SAID[3:]}, "doubled Echo"),
        ({"history": SAID[2:] + SAID[:2]}, f"reordered {ONE}"),
        ({"history": SAID[::2] + SAID[1::2]}, "misplaced Echo"),
        ({"history": SAID[:3], "answered": []}, "neither an answer nor an apology"),
        ({"heard": ["Echo: talk1x app1."]}, "saw ['talk1x']"),
        ({"pages": [SAID[:2]]}, "a page differs"),
        ({"delivered": REPLIES + REPLIES[1:]}, "the messenger was sent"),
        ({"delivered": REPLIES[:1]}, "the messenger was sent"),
    ],
)
def test_the_checker_notices(damage, expected):
    assert list(checker.problems([SOUND], [ONE, TWO], kills=0)) == []
    assert expected in "\n".join(checker.problems([replace(SOUND, **damage)], [], kills=0))
