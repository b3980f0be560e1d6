"""A scripted server, for the faults that a real API server cannot be made to show on demand."""

import asyncio

import orjson
from aiohttp import web


class FakeApiServer:
    """Lists `objects`, and holds watches open. A handler in `lists` or `watches` takes the next such call."""

    def __init__(self):
        self.objects = [thing("a", 1)]
        self.version = 1
        self.lists, self.watches = [], []
        # Each call, as "list" or as "watch from <resourceVersion>".
        self.calls = []

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True, access_log=None))
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _handle(self, request):
        if "watch" in request.query:
            self.calls.append(f"watch from {request.query['resourceVersion']}")
            return await (self.watches.pop(0) if self.watches else stream(then=hang))(request)
        self.calls.append("list")
        return await (self.lists.pop(0) if self.lists else page(self.objects, self.version))(request)


def thing(name, version, value="", **fields):
    return {"metadata": {"name": name, "resourceVersion": str(version), "labels": {"value": value}}, **fields}


def event(kind, obj):
    return orjson.dumps({"type": kind, "object": obj}) + b"\n"


def page(items, version, **metadata):
    return answer(
        200, orjson.dumps({"metadata": {"resourceVersion": str(version), **metadata}, "items": items})
    )


def answer(status, body=b"", headers=None):
    async def handle(_):
        return web.Response(status=status, body=body, headers=headers)

    return handle


def stream(*chunks, then=None):
    async def handle(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for chunk in chunks:
            await response.write(chunk)
        if then:
            await then(request)
        return response

    return handle


async def hang(_):
    await asyncio.Event().wait()


async def linger(_):
    await asyncio.sleep(0.4)


async def reset(request):
    request.transport.abort()
    return web.Response()
