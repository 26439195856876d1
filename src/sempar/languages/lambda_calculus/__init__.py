"""Lambda-calculus logical forms."""

from sempar.languages.lambda_calculus.language import LambdaCalculus

__all__ = ["LambdaCalculus"]
