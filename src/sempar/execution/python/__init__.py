"""Running untrusted Python, in a sandbox and nowhere else."""

from sempar.execution.python.sandbox import Limits, Outcome, Sandbox, Step
from sempar.execution.python.suite import Failure, Run, Suite

__all__ = ["Failure", "Limits", "Outcome", "Run", "Sandbox", "Step", "Suite"]
