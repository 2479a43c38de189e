from tests.channels.conftest import new_messenger, telegram  # noqa: F401
