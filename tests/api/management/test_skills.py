import json
from uuid import uuid4

import pytest

from tests.support.servers.server import GATEWAYS, data

SKILLS = "/api/v1/skills"


def skill(slug, *tools):
    options = {"allowedToolsNames": list(tools), "instructionSources": []}
    return {"slug": slug, "description": "When to.", "instructions": f"Do {slug}\u2028é.", "options": options}


def add(server, *fields):
    return data(server.api.post(SKILLS, json=skill(*fields)))["id"]


def send(server, content):
    return server.api.post(f"{SKILLS}/management/import", files={"skills": content})


@pytest.fixture
def two_skills(each_server):
    """The ids of `a` and `b`, the server's only skills."""
    data(each_server.api.delete(f"{SKILLS}/management/clear"))
    yield add(each_server, "a", "refund"), add(each_server, "b")
    data(each_server.api.delete(f"{SKILLS}/management/clear"))


def test_a_slug_is_unique_whatever_its_case(each_server, two_skills):
    assert "Another skill has this slug" in each_server.api.post(SKILLS, json=skill("A")).text


def test_an_edit_keeps_the_fields_that_it_omits(each_server, two_skills):
    api, (first, _) = each_server.api, two_skills
    data(api.put(f"{SKILLS}/{first}", json={"description": "New."}))
    assert (skill("a", "refund") | {"description": "New."}).items() <= data(
        api.get(f"{SKILLS}/{first}")
    ).items()


def test_an_import_skips_bad_lines_and_the_export_gives_the_rest_back(each_server, two_skills):
    server, api = each_server, each_server.api
    good = [json.dumps(skill(slug), ensure_ascii=False) for slug in "ac"]
    lines = [good[0], "", "{oops", json.dumps(skill("no spaces")), good[1], good[1], "[]", " "]
    result = data(send(server, "\r\n".join(lines).encode("utf-8-sig")))
    assert (result["created"], result["updated"]) == (1, 1)
    assert [error["line"] for error in result["errors"]] == [3, 4, 6, 7]
    exported = api.get(f"{SKILLS}/management/export.jsonl").content
    assert [json.loads(line) for line in exported.splitlines()] == [skill(slug) for slug in "abc"]


def test_an_import_must_be_utf8_and_within_the_size_limit(server):
    assert "UTF-8" in send(server, json.dumps(skill("a")).encode("utf-16")).json()["error"]
    assert send(server, b" " * 20_000_001).status_code == 413


def test_a_deleted_skill_leaves_the_gateways_that_used_it(each_server, two_skills):
    server, api, (first, second) = each_server, each_server.api, two_skills
    gateway = f"{GATEWAYS}/{server.gateway(None, skills=[first, second])}"
    data(api.delete(f"{SKILLS}/{first}"))
    assert data(api.get(gateway))["parameters"]["skills"] == [second]
    assert "There is no skill" in api.patch(gateway, json={"parameters": {"skills": [first]}}).text
    data(api.delete(f"{SKILLS}/management/clear"))
    assert data(api.get(gateway))["parameters"]["skills"] == data(api.get(SKILLS)) == []


def test_skills_need_a_key(server):
    assert server.http.get(SKILLS).status_code == 401


def test_the_latest_successful_read_decides_which_tools_show(server, provider, backend):
    refunds, parcels, other = (f"{name}-{uuid4().hex}" for name in ("refunds", "parcels", "other"))
    add(server, other, "refund")
    session = server.chat(
        provider,
        skills=[add(server, refunds, "refund"), add(server, parcels, "track")],
        protocolFunctions=[{"name": n, "callbackUrl": backend.url} for n in ("refund", "track", "greet")],
        hideToolsWithoutSkill=True,
        alwaysVisibleTools=["greet"],
    )

    def shown():
        names = {tool["function"]["name"] for tool in provider.calls[-1]["tools"]}
        return names ^ {"greet", "read_skill"}

    def read(slugs):
        provider.call(("read_skill", {"skills": slugs}))
        provider.say("Done.")
        return session.ask("Go")

    session.ask("Hi")
    assert shown() == set()
    assert f"- {refunds}: When to." in provider.messages[0]["content"]
    assert "Do refunds" not in str(provider.messages)
    assert "Do refunds" not in str(read([refunds.upper()]))
    assert provider.messages[-1]["content"] == f"<skill:{refunds}>\nDo {refunds}\u2028é.\n</skill:{refunds}>"
    assert shown() == {"refund"}
    read("not a list")
    assert shown() == {"refund"}
    read([parcels])
    assert shown() == {"track"}
    read([other])
    assert provider.messages[-1]["content"] == f"There is no skill named {other}."
    assert shown() == set()


def test_a_skill_has_a_history_of_edits_and_imports_that_can_be_restored(server):
    slug = uuid4().hex
    path = f"{SKILLS}/{add(server, slug, 'water')}"
    data(send(server, json.dumps(skill(slug) | {"instructions": "Imported."}).encode()))
    data(server.api.put(path, json={"slug": f"{slug}-renamed"}))
    history = data(server.api.get(f"{path}/revisions"))
    changed = [[change["field"] for change in entry["changes"]] for entry in history]
    assert changed == [["slug"], ["instructions", "options.allowedToolsNames"], []]

    add(server, slug)
    assert data(server.api.post(f"{path}/revisions/1/restore")) == {"notRestored": ["slug"]}
    expected = skill(slug, "water") | {"slug": f"{slug}-renamed"}
    assert expected.items() <= data(server.api.get(path)).items()
    assert server.api.post(f"{path}/revisions/9/restore").status_code == 404
    data(server.api.delete(path))
    assert server.api.get(f"{path}/revisions").status_code == 404
