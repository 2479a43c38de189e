import gzip
import tracemalloc
import zlib

import pytest

from aivax_app.core import outbound
from aivax_app.core.outbound import FetchFailed, Reach
from tests.support.far_ends.loopback import Loopback, Reply


@pytest.mark.parametrize(
    ("address", "public", "private"),
    [
        ("93.184.216.34", True, True),
        ("2606:2800:220:1::1", True, True),
        ("127.0.0.1", False, True),
        ("10.1.2.3", False, True),
        ("100.64.0.1", False, True),
        ("0.0.0.0", False, True),
        ("::1", False, True),
        ("fc00::1", False, True),
        ("::ffff:192.168.0.1", False, True),
        ("64:ff9b::a00:1", False, True),
        ("2002:7f00:1::", False, True),
        ("169.254.1.1", False, False),
        ("::ffff:169.254.1.1", False, False),
        ("fe80::1%eth0", False, False),
        ("224.0.0.1", False, False),
    ],
)
def test_the_address_rule(address, public, private):
    assert (Reach.PUBLIC.allows(address), Reach.PRIVATE.allows(address)) == (public, private)


async def fetch(url, reach=Reach.PRIVATE, **options):
    try:
        return await outbound.fetch(url, reach=reach, seconds=20, max_bytes=1000, **options)
    finally:
        await outbound.close()


@pytest.mark.asyncio
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
async def test_a_public_fetch_never_reaches_loopback(backend, host):
    with pytest.raises(FetchFailed, match="not an address that this server may contact"):
        await fetch(f"http://{host}:{backend.port}/", Reach.PUBLIC)
    assert backend.requests == []


@pytest.mark.asyncio
async def test_our_headers_do_not_follow_a_redirect_to_another_origin(backend):
    other = Loopback()
    backend.on("/b", Reply("", 302, {"Location": other.on("/c", "Café")}))
    fetched = await fetch(backend.on("/a", Reply("", 302, {"Location": "/b"})), headers={"X-Secret": "1"})
    other.close()
    assert fetched.text == "Café"
    assert [request.headers["X-Secret"] for request in backend.requests + other.requests] == ["1", "1", None]


@pytest.mark.asyncio
async def test_an_endless_answer_or_redirect_is_cut_off(backend):
    with pytest.raises(FetchFailed, match="1,000 bytes"):
        await fetch(backend.on("/endless", Reply(iter(lambda: b"x" * 100, None))))
    with pytest.raises(FetchFailed, match="redirected more than 5"):
        await fetch(backend.on("/loop", Reply("", 302, {"Location": "/loop"})))


def packed(body, encoding):
    return Reply(body, headers={"Content-Encoding": encoding})


@pytest.mark.asyncio
async def test_a_compressed_answer_is_unpacked_or_refused_with_the_cause(backend):
    text = b"x" * 1000
    once = gzip.compress(text)
    for body, encoding in (
        (once, "GZIP"),
        (gzip.compress(text[:500]) * 2, "gzip"),
        (zlib.compress(text), "deflate"),
        (zlib.compress(text, wbits=-15), "deflate"),
        (text, "utf-8"),
    ):
        assert (await fetch(backend.on("/", packed(body, encoding)))).body == text
    assert (await fetch(backend.on("/", packed(b"", "gzip")))).body == b""
    for body, encoding, cause in (
        (gzip.compress(text + b"x"), "gzip", "1,000 bytes"),
        (gzip.compress(once), "gzip, gzip", "more than once"),
        (once[:-9], "gzip", "not valid gzip"),
        (zlib.compress(text)[:-5], "deflate", "not valid deflate"),
        (text, "br", "compressed with br"),
    ):
        with pytest.raises(FetchFailed, match=cause):
            await fetch(backend.on("/", packed(body, encoding)))


@pytest.mark.asyncio
@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
async def test_a_small_answer_that_unpacks_to_a_huge_one_takes_little_memory(backend, encoding, pack):
    url = backend.on("/", packed(pack(bytes(50_000_000)), encoding))
    await outbound.shared_client(Reach.PRIVATE)
    tracemalloc.start()
    try:
        with pytest.raises(FetchFailed, match="100,000 bytes"):
            await outbound.fetch(url, reach=Reach.PRIVATE, seconds=20, max_bytes=100_000)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
        await outbound.close()
