"""A webhook that admits everything: the least that a plain uvicorn application can cost."""

from __future__ import annotations

import argparse

import orjson
import uvicorn
from starlette.types import Receive, Scope, Send


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message.get("body", b""), message.get("more_body", False)
    response = {"uid": orjson.loads(body)["request"]["uid"] if body else "", "allowed": True}
    reply = orjson.dumps(
        {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
    )
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(reply))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": reply})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--listen-address", "--port", "--tls-cert-file", "--tls-private-key-file"):
        parser.add_argument(flag, required=True)
    flags, _ = parser.parse_known_args()
    uvicorn.run(
        app,
        host=flags.listen_address,
        port=int(flags.port),
        ssl_certfile=flags.tls_cert_file,
        ssl_keyfile=flags.tls_private_key_file,
        loop="uvloop",
        http="httptools",
        lifespan="off",
        log_level="warning",
        proxy_headers=False,
        timeout_keep_alive=120,
    )


if __name__ == "__main__":
    main()
