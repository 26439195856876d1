"""The errors that a user can cause and mend. Anything else that is raised is a bug."""


class SemparError(Exception):
    """Bad input. The message names the file, the line and the cause, as far as they are known."""


class ProgramError(SemparError):
    """A text that is not a program of its language, or a tree that cannot be written as one."""


class DatabaseError(SemparError):
    """A database that cannot be read just now, as when it is locked or gone. No program is to blame."""
