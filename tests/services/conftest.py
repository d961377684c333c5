from tests.integration.conftest import network

__all__ = ["network"]
