"""An evaluation as one self-contained web page."""

from sempar.web.report.writing import write_report

__all__ = ["write_report"]
