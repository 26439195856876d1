"""What a program may ask of the kernel: to compute, and to use the files that it can see.

It cannot start a process, open a socket, or signal or inspect anyone, so programs can share a worker.
"""

import errno
from functools import cache
from tempfile import TemporaryFile

_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 sendfile fsync fdatasync
    open openat creat stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    getdents getdents64 getcwd chdir fchdir readlink readlinkat mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2 symlink symlinkat truncate ftruncate chmod fchmod fchmodat utimensat umask
    listxattr llistxattr flistxattr
    brk mmap munmap mremap mprotect madvise futex rseq set_robust_list set_tid_address exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer getitimer pause
    clock_gettime clock_getres gettimeofday time times nanosleep clock_nanosleep sched_yield sched_getaffinity
    getpid gettid getppid getuid geteuid getgid getegid getrusage getrlimit getrandom getcpu uname sysinfo
    select pselect6 poll ppoll epoll_create1 epoll_ctl epoll_wait epoll_pwait
    socketpair getsockname sendto recvfrom
"""
_CLONE_THREAD = 0x10000


@cache
def allowed_calls() -> bytes:
    """The filter, as the kernel takes it."""
    import fcntl  # These three are not on every system.
    import termios

    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name in _ALLOWED.split():
        rules.add_rule(seccomp.ALLOW, name)
    for name, condition in [
        ("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD)),
        ("prlimit64", seccomp.Arg(0, seccomp.EQ, 0)),
        ("fcntl", seccomp.Arg(1, seccomp.LE, fcntl.F_SETLKW)),  # The later ones send signals.
        ("fcntl", seccomp.Arg(1, seccomp.EQ, fcntl.F_DUPFD_CLOEXEC)),
        ("ioctl", seccomp.Arg(1, seccomp.EQ, termios.FIONBIO)),
        ("ioctl", seccomp.Arg(1, seccomp.EQ, termios.FIOCLEX)),
    ]:
        rules.add_rule(seccomp.ALLOW, name, condition)
    # A filter cannot read this call's flags. The C library falls back on `clone` if it seems not to exist.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    with TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
