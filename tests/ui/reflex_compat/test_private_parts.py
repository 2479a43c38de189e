"""Each private part of Reflex that `ui/reflex_compat/` relies on. A failure names what an upgrade moved.

This file imports those parts only inside its tests, so that one missing part does not hide the others.
"""

import inspect
import json
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.servers.server import ROOT

MEMORY = "reflex.istate.manager.memory:StateManagerMemory"
CONTEXT = "reflex_base.event.context:EventContext"
RADIX = "reflex_components_radix.plugin:RadixThemesPlugin"

# For each module of ours: the names that it uses, with the parameters that it passes or overrides.
NAMES = {
    "compiler": {
        "reflex.utils.build:build": "",
        "reflex.utils.build:set_env_json": "",
        "reflex.utils.prerequisites:get_compiled_app": "prerender_routes",
        "reflex.utils.prerequisites:initialize_frontend_dependencies": "",
        "reflex.utils.prerequisites:initialize_reflex_user_directory": "",
        "reflex.utils.prerequisites:needs_reinit": "",
    },
    "components": {
        "reflex.vars:Var": "_var_data",
        "reflex.vars:VarData": "imports hooks",
        "reflex.vars.function:ArgsFunctionOperation.create": "",
        "reflex.vars.function:FunctionVar.call": "",
        "reflex_components_core.core.banner:has_connection_errors": "",
        "reflex_components_core.el.elements.inline:A": "",
    },
    "dormant_states": {
        f"{MEMORY}._expire_states": "",
        f"{MEMORY}._get_or_create_state": "token",
        f"{MEMORY}._purge_token": "token",
        f"{MEMORY}._track_token": "token",
        "reflex.state:BaseState.__init__": "parent_state init_substates _reflex_internal_init",
    },
    "events": {
        CONTEXT: "token router_data",
        f"{CONTEXT}.emit_event": "",
        f"{CONTEXT}.get": "",
        "reflex.event:Event.from_event_type": "",
        "reflex.state:BaseState._get_root_state": "",
        "reflex_base.event.processor.base_state_processor:chain_updates": "events handler_name root_state",
        "reflex_base.registry:RegistrationContext.get": "",
    },
    "hydration": {
        "reflex.app:EventNamespace.emit_update": "update token",
        "reflex.state:StateUpdate": "delta",
    },
    "plugins": {
        f"{RADIX}.compile_page": "",
        f"{RADIX}.get_frontend_dependencies": "",
        f"{RADIX}.get_stylesheet_paths": "",
        f"{RADIX}.get_theme": "",
        "reflex.plugins:Plugin.post_build": "",
        "reflex.plugins:Plugin.pre_compile": "",
    },
    "static_files": {"reflex.utils.precompressed_staticfiles:PrecompressedStaticFiles": "encodings"},
}

# The attributes that only instances have, as expressions over what `PROBE` creates.
ATTRIBUTES = {
    "components": ["app.app_wraps[5, 'Overlay']"],
    "dormant_states": [
        "app._state_manager",
        "app.event_namespace._token_manager.token_to_socket",
        "manager._states_locks",
        "manager._token_expires_at",
        "manager.states",
        "manager.token_expiration",
        "token.cache_key, token.lock_key, token.ident, token.cls",
    ],
    "events": ["[(one.handler.fn, one.handler.is_background, one.states[0]) for one in handlers.values()]"],
    "intake": [
        "app.event_namespace.on_client_error",
        "app.event_namespace.on_event",
        "app.sio.packet_class.json.dumps, app.sio.packet_class.json.loads",
    ],
    "sockets": ["app.event_namespace.sid_to_token"],
}

# Reflex allows one app in a process, so this runs in another.
PROBE = """
import json, sys
import reflex as rx
from reflex.istate.manager.memory import StateManagerMemory
from reflex.istate.manager.token import BaseStateToken
from reflex_base.registry import RegistrationContext

app, manager, token = rx.App(), StateManagerMemory(), BaseStateToken(ident="tab", cls=rx.State)
handlers, missing = RegistrationContext.get().event_handlers, []
for expression in json.load(sys.stdin):
    try:
        eval(expression)
    except (AttributeError, LookupError):
        missing.append(expression)
print(json.dumps({"missing": missing, "events": list(handlers)}))
"""

# The text of Reflex's `utils/state.js` that the build rewrites.
SCRIPT = {
    "  return endpoint;\n": "ui/reflex_compat/plugins.py",
    "socket.current.auth = bootAuth(true);": "frontend/chat/vite.config.js",
}


def moved(part, module):
    return f"Reflex no longer has {part}. Update aivax_app/ui/reflex_compat/{module}.py."


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reflex")
    expressions = json.dumps([one for many in ATTRIBUTES.values() for one in many])
    done = subprocess.run(
        [sys.executable, "-c", PROBE],
        input=expressions,
        env={"REFLEX_STATE_MANAGER_MODE": "memory", "REFLEX_DIR": str(folder)},
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize(("module", "name"), [(module, name) for module in NAMES for name in NAMES[module]])
def test_reflex_still_has_the_name(module, name):
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        pytest.fail(moved(name, module), pytrace=False)
    for parameter in NAMES[module][name].split():
        accepted = inspect.signature(found.__init__ if inspect.isclass(found) else found).parameters
        assert parameter in accepted, moved(f"the parameter `{parameter}` of {name}", module)


@pytest.mark.parametrize(
    ("module", "expression"), [(module, one) for module in ATTRIBUTES for one in ATTRIBUTES[module]]
)
def test_reflex_still_has_the_attribute(probed, module, expression):
    assert expression not in probed["missing"], moved(expression, module)


def test_the_events_that_load_a_page_keep_their_names(probed):
    from aivax_app.ui.reflex_compat.events import _FRAMEWORK_EVENTS

    gone = _FRAMEWORK_EVENTS - set(probed["events"])
    assert not gone, moved(f"the events {sorted(gone)}", "events")


@pytest.mark.parametrize("text", SCRIPT)
def test_reflexs_script_still_has_the_line_that_the_build_rewrites(text):
    web = Path(pkgutil.resolve_name("reflex_base.constants:Templates.Dirs.WEB_TEMPLATE"))
    count = (web / "utils/state.js").read_text().count(text)
    assert count == 1, f"Reflex's state.js has {text!r} {count} times. Update aivax_app/{SCRIPT[text]}."


def test_every_module_of_the_package_is_checked_here():
    modules = {path.stem for path in (ROOT / "aivax_app/ui/reflex_compat").glob("[a-z]*.py")}
    assert modules == NAMES.keys() | ATTRIBUTES.keys()
