"""The pages and the HTTP API. They call the Python API and present its result."""
