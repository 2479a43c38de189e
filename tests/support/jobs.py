"""Background jobs as the API lists them, and direct database edits that make them due or corrupt them."""

import sqlalchemy as sa

from aivax_app.channels.tables import Outbound
from aivax_app.store.columns import new_id
from tests.support.pages.console import TEAM, Socket, admin_login
from tests.support.servers.databases import engine_of, set_time
from tests.support.servers.server import data, eventually

JOBS = "/api/v1/jobs"


def set_webhook(server, url):
    page = TEAM.replace("accounts___team____team", "monitoring___notifications____notifications")
    with Socket(server, admin_login(server)) as admin:
        admin.hydrate()
        admin.emit(f"{page}.save", submission={"values": {"url": url}})
        admin.until('"saved":true')


def set_aside(server):
    return data(server.api.get(f"{JOBS}/set-aside"))


def waiting(server):
    return {one["kind"]: one["waiting"] for one in data(server.api.get(JOBS))["queues"] if one["waiting"]}


def hurry(server, table, until):
    """Makes every retry due at once, until `until()` returns something truthy."""

    def hurried():
        set_time(server, table, "due_at", -1, lease="")
        return until()

    return eventually(hurried, 45)


def queue_reply(server, content, **columns):
    """Inserts a row into the only messenger chat's outbox, as another release might have written it."""
    with engine_of(server).begin() as connection:
        chat_id, address = connection.execute(
            sa.select(sa.column("id"), sa.column("address", sa.JSON)).select_from(sa.table("messenger_chat"))
        ).one()
        row = Outbound(chat_id=chat_id, reply_id=new_id(), address=address, content=content, **columns)
        connection.execute(sa.insert(Outbound).values(row.model_dump(exclude={"id"})))


def rewrite(server, table, content, **columns):
    """Returns what the first row held before."""
    target = sa.table(table, sa.column("content", sa.JSON), *map(sa.column, columns))
    with engine_of(server).begin() as connection:
        before = connection.scalar(sa.select(target.c.content))
        connection.execute(target.update().values(content=content, **columns))
    return before
