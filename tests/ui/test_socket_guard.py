"""Who gets into the console, over real HTTP and a real socket."""

import inspect

from aivax_app.ui.console.auth.access import handler_roles
from aivax_app.ui.console.pages.accounts.keys import Keys
from aivax_app.ui.console.pages.chat.clients import Clients
from aivax_app.ui.console.pages.gateway.gateways import Gateways
from aivax_app.ui.console.state import ConsoleState
from tests.support.pages.console import ADMIN, COOKIE, Socket, admin_login, login_as, setup_token
from tests.support.servers.server import CLIENTS, GATEWAYS

LIST_GATEWAYS = f"{Gateways.get_full_name()}.load_list"


def arguments(name, record):
    state, _, handler = name.rpartition(".")
    function = ConsoleState.get_root_state().get_class_substate(state).event_handlers[handler].fn
    given = {"submission": {"values": {"name": "Taken over"}, "base": {}}}
    return {key: given.get(key, record) for key in list(inspect.signature(function).parameters)[1:]}


def test_a_visitor_can_call_no_console_handler_and_hears_no_console_data(server, provider):
    gateway = server.gateway(provider, name="Confidential gateway")
    page = f"/console/gateways/{gateway}"
    with Socket(server, admin_login(server)) as admin:
        admin.hydrate()
        admin.emit(LIST_GATEWAYS)
        admin.until("Confidential gateway")

    names = [name for name in handler_roles() if not name.endswith(".setvar")]
    assert LIST_GATEWAYS in names
    # Knowing the admin's page token is not enough either.
    for options in ({}, {"login": "made-up"}, {"token": admin.token}):
        with Socket(server, **options) as visitor:
            visitor.hydrate()
            visitor.emit(f"{ConsoleState.get_full_name()}.setvar", var_name="role", value="Taken over")
            for name in names:
                visitor.emit(name, page, **arguments(name, gateway))
                visitor.until("/console/login")
            visitor.hydrate()
            for secret in ("Confidential", ADMIN["email"], "Taken over"):
                assert secret not in visitor.heard
    assert "Confidential gateway" in server.api.get(f"{GATEWAYS}/{gateway}").text


def test_signing_out_shuts_out_an_open_socket(server):
    login = admin_login(server)
    with Socket(server, login) as socket:
        socket.hydrate()
        socket.emit(LIST_GATEWAYS)
        socket.until(ADMIN["email"])
        server.client_with({"Cookie": f"{COOKIE}={login}"}).post("/console/auth/logout")
        socket.until("/console/login")
        socket.emit(LIST_GATEWAYS)
        assert "next=" in socket.until("/console/login")


def test_other_sites_and_guessers_are_refused(server):
    admin_login(server)
    http = server.client_with({})
    assert http.get("/console").headers["content-security-policy"] == "frame-ancestors 'none'"
    for route in ("login", "logout", "setup"):
        assert (
            http.post(
                f"/console/auth/{route}", json=ADMIN, headers={"Origin": "https://shop.example"}
            ).status_code
            == 403
        )
    again = {"email": "second@example.com", "token": setup_token(server)}
    assert http.post("/console/auth/setup", json=ADMIN | again).status_code == 403
    guess = {"email": "nobody@example.com", "password": "wrong"}
    assert [http.post("/console/auth/login", json=guess).status_code for _ in range(11)] == [401] * 10 + [429]
    cookie = http.post("/console/auth/login", json=ADMIN).headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=strict" in cookie


def test_a_console_with_its_own_host_works_only_there(new_server):
    server = new_server(AIVAX_CONSOLE_URL="http://console.example", AIVAX_PUBLIC_URL="http://chat.example")
    own = server.client_with({"Host": "console.example"})
    form = ADMIN | {"token": setup_token(server)}
    assert "http://console.example/console/setup?token=" in server.output
    assert (own.get("/console").status_code, server.http.get("/console").status_code) == (200, 404)
    assert own.get("/embed/preview").status_code == 404
    assert server.http.post("/console/auth/setup", json=form).status_code == 404
    assert own.post("/console/auth/setup", json=form | {"token": "wrong"}).status_code == 403
    with Socket(server, own.post("/console/auth/setup", json=form).cookies[COOKIE]) as elsewhere:
        elsewhere.hydrate()
        elsewhere.emit(LIST_GATEWAYS)
        elsewhere.until("/console/login")
        assert "Fernleaf" not in elsewhere.heard


def test_an_operator_can_change_no_script_and_make_no_key(server, provider):
    client = server.client(server.gateway(provider))
    base = {"aiGatewayId": "unchanged", "clientParameters": {"customScripts": ""}}
    edit = {"base": base, "values": base | {"clientParameters": {"customScripts": "planted()"}}}
    with Socket(server, login_as(server, "operator")) as operator:
        operator.hydrate()
        operator.emit(f"{Clients.get_full_name()}.save", f"/console/clients/{client}", submission=edit)
        operator.until("Only an admin may change custom JavaScript.")
        operator.emit(
            f"{Keys.get_full_name()}.create", submission={"values": {"label": "Mine", "type": "private"}}
        )
        operator.emit(f"{Clients.get_full_name()}.delete", "/console/clients/missing")
        operator.until("No such chat client.")
        assert "sk-aiv" not in operator.heard
    assert "planted" not in server.api.get(f"{CLIENTS}/{client}").text
