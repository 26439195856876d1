"""Prolog terms, in the ordinary spelling and the spaced one of the Geoquery data."""

from sempar.languages.prolog.language import Geoquery, Prolog

__all__ = ["Geoquery", "Prolog"]
