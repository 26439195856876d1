"""Geoquery's queries, answered from a file of facts."""

from sempar.execution.geoquery.executor import GeoqueryExecutor

__all__ = ["GeoqueryExecutor"]
