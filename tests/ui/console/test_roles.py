"""The least role for each handler and route of the console. A new one fails here until it is listed."""

import re
from uuid import uuid4

from aivax_app.ui.console import router
from aivax_app.ui.console.auth.access import handler_roles
from tests.support.pages.console import COOKIE, Socket, admin_login, login_as

ROLES = ["anyone", "support", "operator", "admin"]
REFUSAL = "Your role does not allow this."

HANDLERS = {
    "support": {
        "answer_page": "load refresh choose replay "
        "toggle_correction open_correction correct delete_correction",
        "conversations": "load refresh watch",
        "topic_list": "load refresh show_more group_now",
        "topic_page": "load save",
        "gap_list": "load refresh show_more group_now",
        "gap_page": "load refresh set_dismissed check_again",
        "home": "load",
        "inbox": "load refresh",
        "inbox_composer": "take reply add_note note_typing",
        "inbox_header": "assign snooze close reopen hand_back",
        "inspecting": "open_document close_document stop",
        "leads": "load show_more",
        "own_account": "load rename change_password choose_mail",
        "two_steps": "load begin confirm renew turn_off put_away",
        "people": "load search",
        "person_profile": "load forget forget_all",
        "presence_state": "switch refresh",
        "satisfaction": "load",
        "presses": "acknowledge",
        "saved_replies": "load_list load save delete",
        "inbox_thread": "delete_note",
        "inbox_panel": "summarise add_label remove_label",
        "transcript": "load refresh review overrule add_label remove_label add_note delete_note",
    },
    "operator": {
        "add_to_suite": "begin choose close",
        "alert_banner": "refresh dismiss",
        "built_in_model": "refresh start",
        "case_drafts": "load ask write stop discard accept",
        "case_editor": "load save delete",
        "case_spreadsheet": "load",
        "outcome_rules": "load save",
        "client_schedules": "load find cancel",
        "client_sessions": "load find create show_link end",
        "clients": "load_list load save delete pause duplicate",
        "collections": "load_list load_new create load_settings save delete export",
        "document_editor": "load save delete",
        "documents": "load find turn refresh",
        "topic_naming": "load save",
        "gap_page": "save remove_answer suggest drop_suggestion",
        "gateways": "load_list load save test advise list_models delete duplicate export",
        "home": "hide_checklist",
        "budget": "load save",
        "jobs": "load refresh retry discard retry_all release",
        "knowledge": "retry_failed",
        "messengers": "load_list load refresh save check register rotate disconnect",
        "playground": "load send restart choose resume act_as accompany_editor",
        "publishing": "load refresh choose_suite start_run publish discard take_back",
        "run_comparison": "load choose more",
        "run_results": "load refresh more stop delete",
        "search_tester": "load refresh ask",
        "settings_history": "load show_older restore",
        "skills": "load_list load save delete",
        "source_tags": "load choose save",
        "sources": "load refresh more add_address edit fetch_again remove",
        "suite_cases": "load refresh more run",
        "suite_list": "load_list load_new create load_settings rename delete",
        "tool_trials": "read_import forget_import list_tools try_tool",
        "transcript": "delete",
    },
    "admin": {
        "audit_trail": "load search more",
        "embeddings": "load save refresh",
        "reranker": "load save",
        "keys": "load create load_limits save_limits revoke show_hook_key rotate_hook_key",
        "mail": "load save forget test",
        "notifications": "load save test",
        "webhooks": "load_list load save delete refresh turn test set_paused send_again",
        "people": "export erase",
        "person_profile": "export erase",
        "privacy": "load save",
        "team": (
            "load_list invite withdraw load change_role make_reset_link remove_second_factor unlink remove"
        ),
    },
}

ROUTES = {
    "POST /console/auth/login": "anyone",
    "POST /console/auth/logout": "anyone",
    "POST /console/auth/setup": "anyone",
    "POST /console/auth/link": "anyone",
    "POST /console/auth/forgot": "anyone",
    "POST /console/auth/redeem": "anyone",
    "POST /console/auth/enter": "anyone",
    "GET /console/auth/ways": "anyone",
    "GET /console/auth/oidc": "anyone",
    "GET /console/auth/oidc/callback": "anyone",
    "GET /console/files/{file_id}": "support",
    "GET /console/inbox-alerts": "support",
    "GET /console/jump": "support",
    "GET /console/jump/{record_id}": "support",
    "GET /console/inbox-files/{session_id}/{file_id}": "support",
    "POST /console/inbox-files/{session_id}": "support",
    "GET /console/inbox-composer/{session_id}/saved-replies": "support",
    "POST /console/inbox-composer/{session_id}/suggestion": "support",
    "GET /console/exports/conversations.jsonl": "support",
    "GET /console/exports/conversations.csv": "support",
    "GET /console/exports/leads.csv": "support",
    "GET /console/knowledge/{collection_id}/files/documents.jsonl": "operator",
    "POST /console/knowledge/{collection_id}/files/import": "operator",
    "GET /console/gateways/{gateway_id}/files/gateway.yaml": "operator",
    "POST /console/gateways/files/import": "operator",
    "GET /console/skills/files/skills.jsonl": "operator",
    "POST /console/skills/files/import": "operator",
    "GET /console/test-suites/{suite_id}/files/cases.csv": "operator",
    "POST /console/test-suites/{suite_id}/files/import": "operator",
    "GET /console/exports/person.zip": "admin",
}

LEAST = {
    f"{state}.{handler}": role
    for role, states in HANDLERS.items()
    for state, handlers in states.items()
    for handler in handlers.split()
}
EVENTS = {name.rpartition("____")[2]: name for name in handler_roles() if not name.endswith(".setvar")}


def below(role, least):
    return ROLES.index(role) < ROLES.index(least)


def logins(server):
    made = {role: login_as(server, role) for role in ("support", "operator")}
    return made | {"admin": admin_login(server)}


def test_every_handler_and_route_is_listed():
    assert {short: handler_roles()[name] for short, name in EVENTS.items()} == LEAST
    assert {f"{method} {route.path}" for route in router.routes for method in route.methods} == set(ROUTES)


def test_each_role_is_refused_exactly_the_handlers_above_it(new_server):
    server = new_server()
    for role, login in logins(server).items():
        expected = {short for short, least in LEAST.items() if below(role, least)}
        with Socket(server, login) as socket:
            socket.hydrate()
            # No handler takes this argument, so a call that passes the role check fails before it acts.
            for short in LEAST:
                socket.emit(EVENTS[short], f"/console/{short}", unknown=True)
            socket.hydrate()
        refusals = [frame for frame in socket.heard.split("42/_event,") if REFUSAL in frame]
        assert set(re.findall(r'"shown_rx_state_":"/console/([\w.]+)"', "".join(refusals))) == expected, role


def test_each_role_is_refused_exactly_the_routes_above_it(server):
    for role, login in ({"anyone": ""} | logins(server)).items():
        http = server.client_with({"Cookie": f"{COOKIE}={login}"})
        for route, least in ROUTES.items():
            if least == "anyone":
                continue
            method, path = re.sub(r"{\w+}", str(uuid4()), route).split()
            status = http.request(method, path).status_code
            if below(role, least):
                assert status == (403 if login else 401), (role, route)
            else:
                assert status in (200, 400, 404), (role, route)
