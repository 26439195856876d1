from tests.cli.test_commands import run  # noqa: F401
