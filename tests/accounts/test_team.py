"""Invitations, resets, role changes and their trail, over real HTTP and a real socket."""

import json
import re
import sqlite3
from contextlib import closing
from uuid import uuid4

from aivax_app.ui.console.pages.accounts.account import OwnAccount
from aivax_app.ui.console.pages.accounts.audit import AuditTrail
from aivax_app.ui.console.pages.accounts.keys import Keys
from aivax_app.ui.console.pages.gateway.gateways import Gateways
from tests.support.pages.console import ADMIN, COOKIE, TEAM, Socket, admin_login, invitation, login_as
from tests.support.servers.server import data

NEW_PASSWORD = "another long password"


def address():
    return f"{uuid4().hex[:12]}@example.com"


def post(server, route, **form):
    return server.client_with({}).post(f"/console/auth/{route}", json=form)


def is_signed_in(server, login):
    answer = server.client_with({"Cookie": f"{COOKIE}={login}"}).get(f"/console/files/{uuid4()}")
    return {404: True, 401: False}[answer.status_code]


def opened(server, login):
    socket = Socket(server, login)
    socket.hydrate()
    return socket


def sent(socket, var, state=TEAM):
    """The next value of a state var."""
    update = json.loads(socket.until(f'"{var}_rx_state_"').removeprefix("42/_event,"))[1]
    return update["delta"][state][f"{var}_rx_state_"]


def page_of(admin, email):
    admin.emit(f"{TEAM}.load_list")
    return "/console/team/" + next(row["id"] for row in sent(admin, "members") if row["email"] == email)


def trail(server, text):
    with opened(server, admin_login(server)) as admin:
        admin.emit(f"{AuditTrail.get_full_name()}.search", submission={"values": {"text": text}})
        rows = sent(admin, "rows", AuditTrail.get_full_name())
    return [(row["actor"], row["action"], row["detail"]) for row in reversed(rows)]


def test_a_member_from_invitation_to_removal(server_on, each_database):
    server, email = server_on(each_database), address()
    replaced, token = invitation(server, email, "admin"), invitation(server, f" {email.upper()} ", "admin")
    assert post(server, "link", token=replaced).status_code == 403
    assert post(server, "link", token=token).json() == {"email": email}
    assert post(server, "redeem", token=token, name=" ", password="short").json()["errors"] == {
        "name": "Enter your name.",
        "password": "Use at least 10 characters.",
    }
    login = post(server, "redeem", token=token, name="Night desk", password=NEW_PASSWORD).cookies[COOKIE]
    assert post(server, "redeem", token=token, name="Again", password=NEW_PASSWORD).status_code == 403

    with opened(server, admin_login(server)) as admin, opened(server, login) as member:
        admin.emit(f"{TEAM}.invite", submission={"values": {"email": email, "role": "support"}})
        admin.until("A member has this address already.")
        member.emit(f"{TEAM}.invite", submission={"values": {"email": address(), "role": "admin"}})
        way_back = sent(member, "link").partition("token=")[2]

        page = page_of(admin, email)
        admin.emit(f"{TEAM}.change_role", page, submission={"values": {"role": "support"}})
        member.until("location.reload")
        assert post(server, "link", token=way_back).status_code == 403
        member.emit(f"{TEAM}.load_list")
        member.until("Your role does not allow this.")
        admin.emit(f"{TEAM}.remove", page)
        member.until("/console/login")
    assert not is_signed_in(server, login)
    assert post(server, "login", email=email, password=NEW_PASSWORD).status_code == 401
    assert trail(server, email) == [
        (ADMIN["email"], "Member invited", "Admin"),
        (ADMIN["email"], "Member invited", "Admin"),
        (email, "Member joined", "Admin"),
        (email, "Member invited", "Admin"),
        (ADMIN["email"], "Role changed", "Admin → Support"),
        (ADMIN["email"], "Member removed", "Support"),
    ]


def test_removal_stops_a_handler_that_runs_in_the_background(server, provider):
    email, gateway, answer = address(), f"/console/gateways/{server.gateway(provider)}", provider.hold()
    operator = login_as(server, "operator", email=email)
    with opened(server, admin_login(server)) as admin, opened(server, operator) as member:
        page = page_of(admin, email)
        member.emit(f"{Gateways.get_full_name()}.test", gateway, submission={"values": {}, "base": {}})
        answer.wait_until_reached()
        admin.emit(f"{TEAM}.remove", page)
        member.until("/console/login")
        assert answer.abandoned.wait(10)


def test_the_last_admin_stays_links_expire_and_guessing_many_emails_is_stopped(new_server):
    server = new_server()
    with opened(server, admin_login(server)) as admin:
        page = page_of(admin, ADMIN["email"])
        admin.emit(f"{TEAM}.change_role", page, submission={"values": {"role": "operator"}})
        admin.until("This is the last admin.")
        admin.emit(f"{TEAM}.remove", page)
        admin.until("This is the last admin.")

    token = invitation(server, address(), "support")
    with closing(sqlite3.connect(server.data_dir / "aivax.sqlite3")) as database, database:
        assert token not in str(database.execute("SELECT * FROM staff_link").fetchall())
        database.execute("UPDATE staff_link SET expires_at = datetime(expires_at, '-7 days')")
    assert "has expired" in post(server, "redeem", token=token, name="Late", password=NEW_PASSWORD).text

    def guess():
        return server.http.post("/console/auth/login", json={"email": address(), "password": "x"}).status_code

    assert {guess() for _ in range(99)} == {401}
    assert post(server, "login", **ADMIN).status_code == 200
    assert [guess(), guess()] == [401, 429]


def test_a_new_password_ends_the_other_logins(server):
    email = address()
    here = login_as(server, "support", email=email)
    there = post(server, "login", email=email, password=ADMIN["password"]).cookies[COOKIE]
    change = f"{OwnAccount.get_full_name()}.change_password"
    with opened(server, here) as own, opened(server, there) as other:
        other.emit(f"{OwnAccount.get_full_name()}.load")
        other.until(email)
        own.emit(change, submission={"values": {"current": "wrong", "password": NEW_PASSWORD}})
        own.until("This is not your current password.")
        own.emit(change, submission={"values": {"current": ADMIN["password"], "password": NEW_PASSWORD}})
        own.until("Password changed")
        other.until("/console/login?next=%2Fconsole")
    assert (is_signed_in(server, here), is_signed_in(server, there)) == (True, False)
    assert post(server, "login", email=email, password=ADMIN["password"]).status_code == 401

    assert "No member has this email" in server.command("staff", "reset-password", address()).stderr
    printed = server.command("staff", "reset-password", email.upper()).stdout
    token = re.fullmatch(r"http\S+/console/reset\?token=(\S+)\n", printed)[1]
    fresh = post(server, "redeem", token=token, password="a third long password").cookies[COOKIE]
    assert (is_signed_in(server, fresh), is_signed_in(server, here)) == (True, False)
    assert post(server, "redeem", token=token, password=NEW_PASSWORD).status_code == 403
    assert post(server, "login", email=email, password="a third long password").status_code == 200
    assert trail(server, email)[2:] == [
        (email, "Password changed", ""),
        ("Command line", "Reset link created", ""),
        (email, "Password reset", ""),
    ]


def test_the_trail_names_the_key_or_member_and_the_fields(server):
    name, key = f"n{uuid4().hex}", "API key “tests”"
    made = data(server.api.post("/api/v1/collections", json={"name": name}))
    path = f"/api/v1/collections/{made['collectionId']}"
    for _ in range(2):
        data(server.api.put(path, json={"context": "Confidential"}))
    assert server.api.get(f"{path}/export.jsonl").status_code == 200
    data(server.api.delete(f"{path}/reset-only"))
    data(server.api.delete(path))
    with opened(server, admin_login(server)) as admin:
        admin.emit(f"{Keys.get_full_name()}.create", submission={"values": {"label": name, "type": "public"}})
        admin.until(name)
    assert trail(server, name) == [
        (key, "Collection created", ""),
        (key, "Collection changed", "Context"),
        (key, "Collection exported", ""),
        (key, "Collection emptied", ""),
        (key, "Collection deleted", ""),
        (ADMIN["email"], "API key created", "Public"),
    ]
    assert trail(server, "100%_") == []
