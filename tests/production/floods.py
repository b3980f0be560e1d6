"""Floods of each form that HTTP has, for a server that the test has started."""

import asyncio
from contextlib import suppress

from loadtests.sandbox.processes import LOOPBACK

POST = b"POST /jobs/validate HTTP/1.1\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"
GET = b"GET /healthz HTTP/1.1\r\n\r\n"
_PIECE_BYTES = 2**18

# A name -> how a connection starts, and what it then repeats. No client reads a reply.
FORMS = {
    "pipelined GETs": (b"", GET),
    "pipelined reviews": (b"", POST + b"Content-Length: 2\r\n\r\n{}"),
    "pipelined large bodies": (b"", POST + b"Content-Length: 60000\r\n\r\n" + b" " * 60000),
    "many trailers": (CHUNKED + b"0\r\n", b"a: b\r\n"),
    "one endless trailer": (CHUNKED + b"0\r\na: ", b"b"),
    "an endless chunk extension": (CHUNKED + b"1;", b"a"),
    "chunks of one byte": (CHUNKED, b"1\r\na\r\n"),
    "many headers": (POST, b"a: b\r\n"),
    "an endless path": (b"GET /", b"a"),
    "blank lines": (b"", b"\r\n"),
    "an endless body": (POST + b"Content-Length: 999999999999\r\n\r\n", b" "),
    "an endless body for an unknown path": (
        b"POST /x HTTP/1.1\r\nContent-Length: 999999999999\r\n\r\n",
        b" ",
    ),
    "upgrades": (b"", b"GET /healthz HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\r\n"),
}


async def send(port, tls, start, repeated=b"", total_bytes=0):
    """Open a connection, and send until the server closes it or stops reading. Gives its writer."""
    _, writer = await asyncio.open_connection(LOOPBACK, port, ssl=tls, limit=1)
    piece = repeated * (_PIECE_BYTES // max(len(repeated), 1))
    with suppress(OSError):
        writer.write(start)
        for _ in range(total_bytes // _PIECE_BYTES):
            if writer.is_closing():
                break
            writer.write(piece)
            await asyncio.wait_for(writer.drain(), 2)
            await asyncio.sleep(0)
    return writer
