from tests.dispatch.conftest import agent as agent
