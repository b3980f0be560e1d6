from tests.check.conftest import run  # noqa: F401
