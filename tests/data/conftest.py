import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a new file, exactly as given, and returns its path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
