import runpy
import socket
import sys

import pytest

from admission.process.http import listener


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has such builds of Python")
def test_it_binds_on_a_python_that_lacks_the_name_of_a_socket_option(monkeypatch):
    monkeypatch.delattr(socket, "TCP_NOTSENT_LOWAT", raising=False)
    with runpy.run_path(listener.__file__)["bind"](listener.Address("127.0.0.1", 0)) as listening:
        assert listening.getsockopt(socket.IPPROTO_TCP, 25) == listener.SOCKET_BUFFER_BYTES
