"""Bounds on what connections can cost. docs/security.md lists them for operators."""

# For all that a request has besides its body: the headers, and a chunked body's framing and trailers.
MAX_HEADER_BYTES = 64 * 2**10
# Requests that wait on one connection for the reply to an earlier one. The API server never sends any.
MAX_PIPELINED = 64
# The time from a request's first byte to its last. The API server gives up after 30 s at most.
READ_SECONDS = 30
# Above the API server's 90 s, so that we never close a connection that it may be about to use.
IDLE_SECONDS = 120
# Connections are retired after a reply at this age, so that a new replica gets its share.
CONNECTION_AGE_SECONDS = 60
# Open connections of one port, counting those that are in their TLS handshake. More wait to be accepted.
MAX_CONNECTIONS = 1500
# While connections wait to be accepted, one that has been idle or slow for this long makes room for them.
CROWDED_IDLE_SECONDS = 1
# Connections whose client has pipelined requests, or doesn't read its replies. They hold the most memory.
MAX_BACKED_UP = 32
# What a socket may hold unread, and unsent. This also bounds the buffers that TLS keeps for a connection.
SOCKET_BUFFER_BYTES = 32 * 2**10
# A body up to this size is reviewed at once, on the event loop.
MAX_SMALL_BODY_BYTES = 16 * 2**10
