from tests.support.learning import desk, local_desk  # noqa: F401
